"""Fit AFM and AFM+S to DataShop exports, and count the latent skills in a response matrix."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skillfit.errors import InputError, SkillfitError
from skillfit.version import VERSION

if TYPE_CHECKING:
    from skillfit.api import compare, cross_validate, fit, load, rollup, simulate
    from skillfit.data.loading import read_steps
    from skillfit.data.steps import Steps
    from skillfit.jobs.count import SkillCount, count_skills
    from skillfit.jobs.search import Search, search
    from skillfit.results import Comparison, CrossValidation, Fit, SimulatedData
    from skillfit.settings import Thresholds

__version__ = VERSION
__all__ = [
    "Comparison",
    "CrossValidation",
    "Fit",
    "InputError",
    "Search",
    "SimulatedData",
    "SkillCount",
    "SkillfitError",
    "Steps",
    "Thresholds",
    "compare",
    "count_skills",
    "cross_validate",
    "fit",
    "load",
    "read_steps",
    "rollup",
    "search",
    "simulate",
]
# Loaded on first use, so that each job imports only the libraries that it needs.
_HOMES = {
    **dict.fromkeys(("compare", "cross_validate", "fit", "load", "rollup", "simulate"), "api"),
    "Steps": "data.steps",
    "read_steps": "data.loading",
    **dict.fromkeys(("Comparison", "CrossValidation", "Fit", "SimulatedData"), "results"),
    "Thresholds": "settings",
    **dict.fromkeys(("SkillCount", "count_skills"), "jobs.count"),
    **dict.fromkeys(("Search", "search"), "jobs.search"),
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'skillfit' has no attribute {name!r}")
    return getattr(import_module(f"skillfit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
