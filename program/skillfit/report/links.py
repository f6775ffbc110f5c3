"""Links within a page: the addresses of named things, and sentences that lead to them."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from urllib.parse import quote

import pandas as pd
from markupsafe import Markup, escape

from skillfit.read.header import listing

_CODE = re.compile(r"`([^`]+)`|(?<![\w-])(--[a-z][a-z-]*)")


def anchor(kind: str, name: object) -> str:
    """The id of the element that stands for a name. "#" and this make its address."""
    return f"{kind}={quote(str(name), safe='')}"


def links_to(kind: str, names: Iterable[str]) -> dict[str, str]:
    """Anchors by each form in which a sentence may quote the names: whole, or shortened."""
    short = {name: listing([name])[1:-1] for name in names}
    sharing = Counter(short.values())
    # The script takes a name that it does not know as something to search for.
    targets = {s: name if sharing[s] == 1 else s.removesuffix("...") for name, s in short.items()}
    targets |= {name: name for name in short}
    return {quoted: anchor(kind, name) for quoted, name in targets.items()}


def item_names(items: pd.DataFrame) -> pd.Series:
    """Each as "problem / step", after its hierarchy where that is needed to tell them apart."""

    def joined(columns: list[str]) -> pd.Series:
        rows = zip(*(items[column].tolist() for column in columns), strict=True)
        return pd.Series([" / ".join(filter(None, row)) for row in rows], items.index, str)

    short, full = joined(["problem", "step"]), joined(["problem_hierarchy", "problem", "step"])
    return short.where((full.groupby(short).transform("nunique") == 1) & (short != ""), full)


def linked(sentence: str, links: Mapping[str, str]) -> Markup:
    """A sentence as HTML, in which the quoted names are links, and `this` or --this is code."""
    marks = [found.start() for found in re.finditer('"', sentence)]
    parts, done = [], 0
    for at, start in enumerate(marks):
        if start < done or at + 1 == len(marks):
            continue
        # A name may itself hold quotation marks.
        known = [end for end in marks[at + 1 :] if sentence[start + 1 : end] in links]
        end = known[-1] if known else marks[at + 1]
        name = sentence[start + 1 : end]
        shown = Markup('<a href="#{}">{}</a>').format(links[name], name) if known else name
        parts += [_with_code(sentence[done:start]), Markup('"{}"').format(shown)]
        done = end + 1
    return Markup().join([*parts, _with_code(sentence[done:])])


def _with_code(text: str) -> Markup:
    return Markup(_CODE.sub(r"<code>\1\2</code>", str(escape(text))))
