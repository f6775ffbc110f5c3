"""From a component's options, which are text, to the jobs' settings, which hold the defaults."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from skillfit.errors import InputError
from skillfit.jobs.count_options import CountOptions
from skillfit.read.options import CHOICES, CODE_MEANINGS, COLUMN_ROLES, ReadOptions
from skillfit.settings import (
    SPLIT_SOURCES,
    AfmOptions,
    CompareOptions,
    Presentation,
    SearchOptions,
    Thresholds,
    Validation,
    gather,
)

Given = Mapping[str, str]
"""The options by name. KC_TABLE, which is no option, has the path of the second input."""
KC_TABLE = "kc_table"
JOIN = "~~"

_READING = (
    *(f"{role}_column" for role in COLUMN_ROLES),
    *(f"{meaning}_code" for meaning in CODE_MEANINGS),
    *("correct_from", "where", "duplicates", "file_order", "encoding", "date_order", "part"),
)
_STEP_READING = (*_READING, "kc_separator", "recount", "attempts")
_MATRIX_READING = (*_READING, "keep_column", "drop_column", "rows_are")
# `ft` lets a workflow keep AnalysisPyAfm's options. A file's kind is told from its content.
OFFERED = {
    "afm": (
        *("kc_model", "kc_model_name", "model", "ft", "compare_kc_models", "min_coverage"),
        *("item_effects", "group", "cv_predictions", "plots", "curves", *_STEP_READING),
        *(field.name for field in fields(Validation) + fields(Thresholds)),
    ),
    "count": ("skills", "plots", *(name for name in _MATRIX_READING if name != "kc_column")),
    "search": (
        *("kc_model", "kc_model_name", "factors", "plots", *_STEP_READING),
        *(f"split_by_{source}" for source in SPLIT_SOURCES),
        *(field.name for field in fields(Validation)),
    ),
}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number"}


@dataclass(frozen=True)
class AfmSettings:
    """`comparison` is None unless the file's KC models are to be compared too."""

    options: AfmOptions
    presentation: Presentation
    reading: ReadOptions
    comparison: CompareOptions | None


def afm_settings(given: Given) -> AfmSettings:
    typed = _typed(given, Validation, Thresholds, Presentation, AfmOptions, CompareOptions)
    validation = gather(Validation, typed)
    options = gather(
        AfmOptions,
        typed,
        kc_model=_kc_model(given),
        validation=validation,
        thresholds=gather(Thresholds, typed),
    )
    compare = _convert("compare_kc_models", given.get("compare_kc_models", "false"), bool)
    comparison = gather(CompareOptions, typed, validation=validation) if compare else None
    return AfmSettings(options, gather(Presentation, typed), _reading(given), comparison)


def search_settings(given: Given) -> tuple[SearchOptions, Presentation, ReadOptions]:
    typed = _typed(given, Validation, Presentation, SearchOptions)
    switches = {source: f"split_by_{source}" for source in SPLIT_SOURCES}
    sources = [s for s, name in switches.items() if _convert(name, given.get(name, "true"), bool)]
    options = gather(
        SearchOptions,
        typed,
        kc_model=_kc_model(given),
        split_by=tuple(sources),
        validation=gather(Validation, asdict(SearchOptions.validation) | typed),
    )
    return options, gather(Presentation, typed), _reading(given)


def _kc_model(given: Given) -> str | None:
    """The drop-down cannot be left blank, so what the user typed goes before it."""
    return given.get("kc_model_name", None if "kc_column" in given else given.get("kc_model"))


def count_settings(given: Given) -> CountOptions:
    """A number box cannot be blank, so 0 skills stands for the recommended number."""
    skills = _convert("skills", given.get("skills", "0"), int)
    if skills < 0:
        raise InputError(f'The option "Skills" must be 0 or more, not {skills}.')
    return gather(
        CountOptions, _typed(given, CountOptions), skills=skills or None, reading=_reading(given)
    )


def _reading(given: Given) -> ReadOptions:
    columns = {role: name for role in COLUMN_ROLES if (name := given.get(f"{role}_column"))}
    codes = {
        meaning: tuple(filter(None, _parts(words, JOIN if JOIN in words else ",")))
        for meaning in CODE_MEANINGS
        if (words := given.get(f"{meaning}_code"))
    }
    # A drop-down cannot be left blank, so "auto" stands for no choice.
    others: dict[str, Any] = {
        name: None if given.get(name) == "auto" else given.get(name) for name in CHOICES
    }
    others |= {name: given.get(name) for name in ("encoding", "part", "kc_separator", KC_TABLE)}
    for name, option, kind in (
        ("correct_from", "correct_from", float),
        ("recount", "recount", bool),
        ("where", "where", tuple),
        ("keep_columns", "keep_column", tuple),
        ("drop_columns", "drop_column", tuple),
    ):
        if given.get(option, "auto") != "auto":
            others[name] = _convert(option, given[option], kind)
    return ReadOptions(columns, codes, **others)


def _typed(given: Given, *groups: Any) -> dict[str, Any]:
    """The options of these classes of settings, each as the type of its field's default."""
    kinds = {field.name: type(field.default) for group in groups for field in fields(group)}
    return {
        name: _convert(name, text, kinds[name]) if kinds.get(name) in (tuple, *_KINDS) else text
        for name, text in given.items()
    }


def _convert(name: str, text: str, kind: type) -> Any:
    if kind is tuple:
        return _parts(text, JOIN)
    try:
        return _BOOLEANS[text] if kind is bool else kind(text)
    except (KeyError, ValueError):
        raise InputError(
            f'The option "{label(name)}" must be {_KINDS[kind]}, not "{text}".'
        ) from None


def _parts(text: str, separator: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(separator))


def label(name: str) -> str:
    """An option's caption in the options panel."""
    caption = "File type" if name == "ft" else name.replace("_", " ").capitalize()
    return re.sub(r"(?i)\b(kc|cv)\b", lambda word: word[0].upper(), caption)
