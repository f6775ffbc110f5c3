"""A simulation design: the ranges and choices from which data sets are drawn."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from skillfit.errors import InputError

STRUCTURES = ("simple", "complex", "mixed", "graded", "bifactor", "testlet")
RESPONSE_MODELS = ("2pl", "dina", "dino", "gdina")
MECHANISMS = ("random", "booklet", "ability", "activity")
FEWEST_ITEMS_PER_SKILL = 2.5

_RANGE_LIMITS = {
    "students": (20, 200_000),
    "items": (3, 5_000),
    "skills": (1, 40),
    "slopes": (0.05, 6),
    "slope_scale": (0.1, 4),
    "intercept_mean": (-3, 3),
    "intercept_sd": (0, 4),
    "correlation": (0, 0.95),
}
_WHOLE_RANGES = ("students", "items", "skills")
_LEVEL_LIMITS = {
    "unevenness": (0, 2),
    "guessing": (0, 0.5),
    "missing": (0, 0.99),
    "irregularity": (0, 1),
}
_NAMED_CHOICES = {
    "structures": STRUCTURES,
    "response_models": RESPONSE_MODELS,
    "mechanisms": MECHANISMS,
}


@dataclass(frozen=True)
class Design:
    """Each data set draws one value from every (low, high) range and every list of choices.

    A choice that is listed twice is drawn twice as often. The defaults are the paper's design
    with simple structure. docs/skill-count.md explains each field.
    """

    students: tuple[int, int] = (300, 800)
    items: tuple[int, int] = (300, 800)
    skills: tuple[int, int] = (1, 8)
    slopes: tuple[float, float] = (0.5, 2.0)
    slope_scale: tuple[float, float] = (1.0, 1.0)
    intercept_mean: tuple[float, float] = (0.0, 0.0)
    intercept_sd: tuple[float, float] = (1.0, 1.0)
    correlation: tuple[float, float] = (0.1, 0.5)
    structures: tuple[str, ...] = ("simple",)
    response_models: tuple[str, ...] = ("2pl",)
    mechanisms: tuple[str, ...] = ("random",)
    missing: tuple[float, ...] = (0.0, 0.25, 0.5, 0.75, 0.9)
    unevenness: tuple[float, ...] = (0.0,)
    guessing: tuple[float, ...] = (0.0,)
    irregularity: tuple[float, ...] = (0.0,)

    def __post_init__(self) -> None:
        for name, limits in (_RANGE_LIMITS | _LEVEL_LIMITS).items():
            _check_numbers(name, getattr(self, name), limits)
        for name in _RANGE_LIMITS:
            bounds = getattr(self, name)
            if len(bounds) != 2 or bounds[0] > bounds[1]:
                raise InputError(f'"{name}" must be [low, high], not {list(bounds)}.')
        for name, known in _NAMED_CHOICES.items():
            chosen = getattr(self, name)
            if not chosen or any(choice not in known for choice in chosen):
                raise InputError(
                    f'"{name}" must list some of {", ".join(known)}, not {list(chosen)}.'
                )
        if self.skills[0] > most_skills(self.items[0]):
            raise InputError(
                f"{self.items[0]} items are too few for {self.skills[0]} skills: "
                f"allow {FEWEST_ITEMS_PER_SKILL} items for each."
            )

    def changed(self, settings: Mapping[str, Any]) -> "Design":
        """This design with the fields in `settings`, where a lone value fixes its field."""
        known = [field.name for field in fields(self)]
        changes: dict[str, Any] = {}
        for name, value in settings.items():
            if name not in known:
                raise InputError(f'A design has no "{name}". Its fields: {", ".join(known)}.')
            lone = (value, value) if name in _RANGE_LIMITS else (value,)
            changes[name] = tuple(value) if isinstance(value, list | tuple) else lone
        return replace(self, **changes)


def most_skills(items: int) -> int:
    """The most skills that are simulated for, or reported from, this many items."""
    return max(1, math.floor(items / FEWEST_ITEMS_PER_SKILL))


def read_design(path: Path, base: Design, fixed: Mapping[str, Any] | None = None) -> Design:
    """`base`, changed by the fields of the JSON object at `path` and then by those in `fixed`."""
    try:
        settings = json.loads(path.read_text(encoding="utf-8-sig"))
        if not isinstance(settings, dict):
            raise InputError('A design is a JSON object, such as {"items": [20, 40]}.')
        return base.changed(settings | dict(fixed or {}))
    except (OSError, ValueError) as error:
        raise InputError(f"{path.name} cannot be used as a design: {error}") from error


def _check_numbers(name: str, values: tuple[Any, ...], limits: tuple[float, float]) -> None:
    whole = name in _WHOLE_RANGES
    kinds = (int,) if whole else (int, float)
    low, high = limits
    if not values or any(type(v) not in kinds or not low <= v <= high for v in values):
        raise InputError(
            f'"{name}" takes {"whole " * whole}numbers from {low} to {high}, not {list(values)}.'
        )
