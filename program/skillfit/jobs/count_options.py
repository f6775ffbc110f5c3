"""The options of the skill-count jobs, with their defaults. Light enough for --help to import."""

from dataclasses import dataclass, field
from pathlib import Path

from skillfit.read.options import ReadOptions
from skillfit.settings import Presentation
from skillfit.skills.simulation.presets import TESTS


@dataclass(frozen=True, kw_only=True)
class _Shown:
    plots: bool = True
    plot_formats: tuple[str, ...] = ("png",)
    table_formats: tuple[str, ...] = ()

    @property
    def presentation(self) -> Presentation:
        return Presentation(self.plots, self.plot_formats, self.table_formats)


@dataclass(frozen=True)
class CountOptions(_Shown):
    """`skills` is the number to group the items into, where not the recommended one."""

    model: Path | None = None
    skills: int | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)


@dataclass(frozen=True)
class TrainOptions(_Shown):
    """`design` changes fields of the preset; `match` then fixes the size and the missing cells."""

    preset: str | None = None
    design: Path | None = None
    match: Path | None = None
    reading: ReadOptions = field(default_factory=ReadOptions)
    sets: int = 2000
    test_sets: int = 500
    seed: int = 0
    from_scratch: bool = False
    paper_learners: bool = False


@dataclass(frozen=True)
class EvaluateOptions(_Shown):
    """`sets` are tested, and `training_sets` teach the paper's learners, for each of `tests`.

    The learners need the rules, so `rules=False` leaves both out.
    """

    model: Path | None = None
    tests: tuple[str, ...] = tuple(TESTS)
    sets: int = 1000
    training_sets: int = 1000
    rules: bool = True
    seed: int = 0
