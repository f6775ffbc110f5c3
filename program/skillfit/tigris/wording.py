"""The library's messages name flags and fields. These name what the options panel shows."""

import re
from collections.abc import Iterator, Mapping
from html import escape, unescape

from skillfit.read.advice import Advice, AmbiguityError
from skillfit.read.options import CHOICES, listed
from skillfit.settings import MODEL_CHOICES
from skillfit.tigris.options import JOIN, OFFERED, label

_ELSEWHERE = {
    "--kc-table": "the second input",
    "skillfit search": "the component Skillfit KC Search",
}
_WORDS = [*MODEL_CHOICES, *(word for choices in CHOICES.values() for word in choices)]
_VALUE = rf"""\d|utf-|["']|(?:{"|".join(map(re.escape, _WORDS))})\b"""
# Text in quotes is the user's own. Code in backticks, and advice at the end, are runs of flags.
_MENTION = re.compile(
    r'"[^"]*"|`(?P<code>[^`]*)`|^(?P<field>\w+)(?= must be)|(?<= Add )(?P<advice>--.*)'
    rf"|(?P<flag>--[a-z]+(?:-[a-z]+)*)(?P<value> (?={_VALUE}))?"
)


def in_tigris_words(message: str) -> str:
    def reword(found: re.Match[str]) -> str:
        if found["code"]:
            return _code_in_words(found["code"]) or found[0]
        if found["advice"]:
            return _code_in_words(found["advice"], ", ") or found[0]
        words = _mention(found["flag"] or found["field"] or "")
        if words and (found.start() == 0 or found.string[: found.start()].endswith((". ", "? "))):
            words = words[0].upper() + words[1:]
        return words + " set to " * bool(found["value"]) if words else found[0]

    return _MENTION.sub(reword, message.replace(", or add --force", ""))


def page_in_tigris_words(page: str) -> str:
    """A report sets its flags as code. Users' text is escaped, so it holds no such tag."""

    def reword(found: re.Match[str]) -> str:
        return escape(_code_in_words(unescape(found[1])), quote=False) or found[0]

    return re.sub("<code>([^<]*)</code>", reword, page)


def refusal_in_tigris_words(error: Exception) -> str:
    if isinstance(error, AmbiguityError):
        return f"{in_tigris_words(error.cause)} Set {'; '.join(_settings(error.advice))}."
    return in_tigris_words(str(error))


def _mention(name: str) -> str:
    """Blank for what no component offers."""
    if name in _ELSEWHERE:
        return _ELSEWHERE[name]
    option = name.removeprefix("--").replace("-", "_")
    return f'the option "{label(option)}"' * any(option in each for each in OFFERED.values())


def _code_in_words(code: str, between: str = " with ") -> str:
    """For a command or a run of flags, such as "--model mixed --item-effects"."""
    if not code.startswith("--"):
        return _ELSEWHERE.get(code, "")
    flags = [part.partition(" ") for part in re.split(" (?=--)", code)]
    if not all(_mention(flag) for flag, _, _ in flags):
        return ""
    return between.join(_mention(f) + f" set to {value}" * bool(value) for f, _, value in flags)


def _settings(advice: Advice) -> Iterator[str]:
    """An option holds all the values for which the command line repeats a flag."""
    for name, given in advice.items():
        if isinstance(given, Mapping):
            yield from _settings({f"{key}_{name[:-1]}": value for key, value in given.items()})
            continue
        values = listed(str(given).lower() if isinstance(given, bool) else given)
        text = JOIN.join(values)
        if name.endswith("_code"):
            text = f"{text}{JOIN}" if "," in text else ", ".join(values)
        yield f'the option "{label(name.replace("_columns", "_column"))}" to "{text}"'
