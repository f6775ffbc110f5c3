"""The options of the AFM jobs and their defaults, for all front ends. Imports nothing heavy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self, TypeVar

from skillfit.errors import InputError
from skillfit.read.options import check_choices, listed

AFM, AFM_S = "AFM", "AFM+S"
MIXED, IAFM, PFA = MIXED_MODELS = ("Mixed AFM", "iAFM", "PFA")
MODEL_CHOICES = {
    "afm": (AFM,),
    "afm+s": (AFM_S,),
    "both": (AFM, AFM_S),
    "mixed": (MIXED,),
    "iafm": (IAFM,),
    "pfa": (PFA,),
}
# How a model is spelt in the names of files and columns.
MODEL_STEMS = {AFM: "afm", AFM_S: "afm_s", MIXED: "mixed", IAFM: "iafm", PFA: "pfa"}
CV_TYPES = ("unstratified", "stratified", "student", "item")
TABLE_SUFFIXES = {"markdown": ".md", "latex": ".tex"}
SPLIT_SOURCES = ("factors", "names", "data")
PLOT_FORMATS = ("png", "svg", "pdf")

Settings = TypeVar("Settings")


def gather(settings: type[Settings], given: Mapping[str, Any], **ready: Any) -> Settings:
    """A class of settings, from those of a front end's options that are its fields."""
    names = [each.name for each in fields(settings)]  # type: ignore[arg-type]
    return settings(**{name: given[name] for name in names if name in given} | ready)


def choose_models(choices: str | Sequence[str]) -> tuple[str, ...]:
    names = [choice.lower() for choice in listed(choices)] or [""]
    check_choices("model", names, list(MODEL_CHOICES))
    chosen = {model for name in names for model in MODEL_CHOICES[name]}
    return tuple(model for model in MODEL_STEMS if model in chosen)


def check_item_effects(models: str | Sequence[str], item_effects: bool) -> None:
    if item_effects and choose_models(models)[-1] not in MIXED_MODELS:
        raise InputError("--item-effects needs a mixed model; add --model mixed, iafm or pfa.")


def check_range(name: str, value: float, least: float, most: float, whole: bool = False) -> None:
    if not least <= value <= most or (whole and not hasattr(value, "__index__")):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {kind} from {least:,} to {most:,}, not {value}.")


@dataclass(frozen=True)
class Validation:
    """`cv` lists kinds of cross-validation, or holds "all" or "none"."""

    cv: tuple[str, ...] = ("all",)
    folds: int = 3
    repeats: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        check_choices("kind of cross-validation", self.cv, ("all", "none", *CV_TYPES))
        check_range("folds", self.folds, 2, 10_000, whole=True)
        check_range("repeats", self.repeats, 1, 1_000, whole=True)
        check_range("seed", self.seed, 0, 2**63 - 1, whole=True)

    @property
    def repeats_by_type(self) -> dict[str, int]:
        return {kind: self.repeats for kind in CV_TYPES if kind in self.cv or "all" in self.cv}


@dataclass(frozen=True)
class Thresholds:
    """Where the learning-curve categories and mastery begin. The defaults are DataShop's.

    Args:
        min_students: A point of a curve counts only with this many students.
        min_points: A curve with fewer such points has "too little data".
        low_error: A curve that stays under this error rate is "low and flat".
        high_error: A curve that ends at or above this is "still high".
        min_slope: An AFM slope up to this is "no learning".
        mastery: The probability of a correct answer that means mastery.

    >>> strict = skillfit.fit(steps, thresholds=skillfit.Thresholds(high_error=0.2))
    """

    min_students: int = 10
    min_points: int = 3
    low_error: float = 0.2
    high_error: float = 0.4
    min_slope: float = 0.001
    mastery: float = 0.95

    def __post_init__(self) -> None:
        check_range("min_students", self.min_students, 1, 10**9, whole=True)
        check_range("min_points", self.min_points, 1, 10**9, whole=True)
        check_range("low_error", self.low_error, 0, 1)
        check_range("high_error", self.high_error, 0, 1)
        check_range("min_slope", self.min_slope, 0, 5)
        check_range("mastery", self.mastery, 0.01, 0.9999)


@dataclass(frozen=True)
class Presentation:
    """`curves` names the KCs to draw, or holds "all". By default a few dozen at most are drawn."""

    plots: bool = True
    plot_formats: tuple[str, ...] = ("png",)
    table_formats: tuple[str, ...] = ()
    curves: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_choices("format of plots", self.plot_formats, PLOT_FORMATS)
        check_choices("format of tables", self.table_formats, list(TABLE_SUFFIXES))

    @classmethod
    def of(cls, plot_formats: Any, table_formats: Any, curves: Any = ()) -> Self:
        """Each is one name or several."""
        plots = listed(plot_formats)
        return cls(bool(plots), plots, listed(table_formats), listed(curves))


@dataclass(frozen=True)
class Destination:
    """Where a job writes. With `force` it may replace files that it did not write itself.

    `leftovers` are glob patterns for files that are the job's own, although nothing records it.
    """

    path: Path
    force: bool = False
    leftovers: tuple[str, ...] = ()

    def __str__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class AfmOptions:
    """`group` names a column that sorts the students into groups, which are then compared."""

    kc_model: str | None = None
    model: str = "both"
    validation: Validation = field(default_factory=Validation)
    thresholds: Thresholds = field(default_factory=Thresholds)
    item_effects: bool = False
    group: str | None = None
    cv_predictions: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.model, str):
            raise InputError(f"Name one model, not {self.model}; compare() takes several.")
        if self.cv_predictions and not self.validation.repeats_by_type:
            raise InputError("Held-out predictions need cross-validation; choose a kind of it.")
        check_item_effects(self.model, self.item_effects)


@dataclass(frozen=True)
class CompareOptions:
    """`min_coverage` is the share of the best-covered KC model's steps that must stay in common.

    `paper` runs the experiment of the AFM+S paper, with its own folds and both models. With
    `settle`, folds that would be dealt only once are dealt until the seed no longer picks the best.
    """

    kc_models: tuple[str, ...] = ()
    model: str | tuple[str, ...] = "both"
    validation: Validation = field(default_factory=Validation)
    min_coverage: float = 0.95
    paper: bool = False
    item_effects: bool = False
    settle: bool = True

    def __post_init__(self) -> None:
        check_item_effects(self.model, self.item_effects)
        check_range("min_coverage", self.min_coverage, 0, 1)
        own = Validation(seed=self.validation.seed)
        if self.paper and (self.validation != own or choose_models(self.model) != (AFM, AFM_S)):
            raise InputError("The paper's experiment sets model, cv, folds and repeats itself.")


@dataclass(frozen=True)
class SearchOptions:
    """`factors` name KC models or columns. `split_by` lists where splits may come from."""

    kc_model: str | None = None
    factors: tuple[str, ...] = ()
    split_by: tuple[str, ...] = SPLIT_SOURCES
    validation: Validation = Validation(("student",), folds=5)

    def __post_init__(self) -> None:
        check_choices("source of splits", self.split_by, SPLIT_SOURCES)
        check_choices("kind of cross-validation", self.validation.cv, ("student", "none"))
        if self.factors and "factors" not in self.split_by:
            raise InputError('Factors are given, so the sources of splits must include "factors".')


@dataclass(frozen=True)
class SimulationOptions:
    """The design of a simulated export. `kcs_per_student=None` means all KCs."""

    steps: int = 4_000
    students: int = 50
    kcs: int = 8
    kcs_per_student: int | None = None
    kcs_per_step: int = 1
    items_per_kc: int = 10
    slip: float = 0.1
    kc_models: int = 1
    transactions: bool = False
    seed: int = 0
    item_sd: float = 0.0
    hidden_splits: int = 0
    geometry: bool = False

    def __post_init__(self) -> None:
        check_range("students", self.students, 1, 10**7, whole=True)
        check_range(
            "steps", self.steps, self.students, min(10**8, 10**6 * self.students), whole=True
        )
        check_range("kcs", self.kcs, 1, 10**6, whole=True)
        check_range("kcs_per_student", self.kcs_per_student or 1, 1, self.kcs, whole=True)
        check_range("kcs_per_step", self.kcs_per_step, 1, min(self.kcs, 10), whole=True)
        check_range("items_per_kc", self.items_per_kc, 1, 10**7 // self.kcs, whole=True)
        check_range("slip", self.slip, 0, 0.9)
        check_range("item_sd", self.item_sd, 0, 5)
        check_range("hidden_splits", self.hidden_splits, 0, self.kcs // 2, whole=True)
        check_range("kc_models", self.kc_models, 1, 200, whole=True)
        check_range("seed", self.seed, 0, 2**63 - 1, whole=True)
