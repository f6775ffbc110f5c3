"""Refusing a file that can be read in two ways, with all the options that would settle it."""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from skillfit.errors import InputError
from skillfit.read.options import ReadOptions, listed

# Fields of ReadOptions, with the values of the likeliest reading.
Advice = Mapping[str, Any]


class AmbiguityError(InputError):
    """The message is the cause, and then the advice as options of the command line."""

    def __init__(self, cause: str, advice: Advice) -> None:
        super().__init__(cause, advice)
        self.cause, self.advice = cause, advice

    def __str__(self) -> str:
        return f"{self.cause} Add {' '.join(_flags(self.advice))}"


@contextmanager
def advising_at_once(options: ReadOptions, read: Callable[[ReadOptions], object]) -> Iterator[None]:
    """Complete a refusal with those that `read` would give to a user who followed its advice."""
    try:
        yield
    except AmbiguityError as first:
        changes = _merged({name: getattr(options, name) for name in first.advice}, first.advice)
        try:
            if any(value != getattr(options, name) for name, value in changes.items()):
                read(replace(options, **changes))
        except AmbiguityError as later:
            advice = _merged(first.advice, later.advice)
            raise AmbiguityError(f"{first.cause} {later.cause}", advice) from None
        except InputError:
            pass
        raise


def _merged(given: Advice, more: Advice) -> dict[str, Any]:
    """Options that may be repeated, which are tuples, add up. Others are replaced."""
    merged = dict(given)
    for name, value in more.items():
        if isinstance(value, Mapping):
            value = _merged(merged.get(name, {}), value)
        elif isinstance(value, tuple):
            value = tuple(dict.fromkeys(listed(merged.get(name, ())) + value))
        merged[name] = value
    return merged


def _flags(advice: Advice) -> Iterator[str]:
    for name, given in advice.items():
        flag = name.replace("_", "-")
        if isinstance(given, Mapping):
            yield from _flags({f"{key}_{name[:-1]}": value for key, value in given.items()})
        elif given is True:
            yield f"--{flag}"
        else:
            flag = flag.replace("-columns", "-column")
            values = listed(f"{given:g}" if isinstance(given, float) else given)
            yield from (f"--{flag} {_quoted(value)}" for value in values)


def _quoted(value: str) -> str:
    """Double quotes work in the shells of Windows too."""
    if re.fullmatch(r"\w([\w.=-]*\w)?", value):
        return value
    return shlex.quote(value) if re.search(r'["$`\\]|!(?!=)', value) else f'"{value}"'
