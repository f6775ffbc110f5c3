"""The options that say how to read a file."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from skillfit.cli.options import PATH, Command, combined
from skillfit.read.options import CHOICES, CODE_MEANINGS, COLUMN_ROLES, ReadOptions


def _choice(name: str, text: str) -> Callable[[Command], Command]:
    return click.option("--" + name.replace("_", "-"), type=click.Choice(CHOICES[name]), help=text)


_ANY_TABLE = (
    *(
        click.option(f"--{role}-column", metavar="NAME", help=f"A plain log's {role} column.")
        for role in COLUMN_ROLES
    ),
    *(
        click.option(f"--{meaning}-code", multiple=True, metavar="VALUE", help=f"Means {meaning}.")
        for meaning in CODE_MEANINGS
    ),
    click.option("--correct-from", type=float, metavar="SCORE", help="The lowest correct score."),
    click.option(
        "--where",
        multiple=True,
        metavar="COLUMN=VALUE",
        help="Read only such rows, or with != only the others; may be repeated.",
    ),
    _choice("duplicates", "What to do with rows that repeat an earlier row."),
    _choice("file_order", "Take all rows as they stand, or those with equal times."),
    _choice("date_order", "For ambiguous dates."),
    click.option("--encoding", metavar="NAME", help="Text encoding, such as cp1251."),
    click.option("--part", metavar="NAME", help="The zip member or sheet to read."),
)
_KC_SEPARATOR = click.option("--kc-separator", metavar="TEXT", help="Stands between a step's KCs.")
_STEPS = (
    click.option("--kc-table", type=PATH, metavar="FILE", help="KC models, with a row an item."),
    _KC_SEPARATOR,
    click.option(
        "--recount/--no-recount",
        default=None,
        show_default=False,
        help="Count opportunities afresh, or take the file's without a check.",
    ),
    _choice("attempts", "Leave out the retries of a plain log, or keep them."),
)
_MATRIX = (
    *(
        click.option(
            f"--{action}-column",
            f"{action}_columns",
            multiple=True,
            metavar="NAME",
            help=f"A matrix's column to {action}, with * for any text; may be repeated.",
        )
        for action in ("keep", "drop")
    ),
    _choice("rows_are", "What the rows of a matrix stand for."),
)


def _passing_on(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """A decorator that adds the options to a command, and gives it them as `reading`."""

    def decorate(command: Command) -> Command:
        @combined(*options, *_ANY_TABLE)
        @functools.wraps(command)
        def wrapped(**given: Any) -> Any:
            columns = {role: name for role in COLUMN_ROLES if (name := given.pop(f"{role}_column"))}
            codes = {kind: words for kind in CODE_MEANINGS if (words := given.pop(f"{kind}_code"))}
            others = {f.name: given.pop(f.name) for f in fields(ReadOptions) if f.name in given}
            return command(reading=ReadOptions(columns, codes, **others), **given)

        return wrapped

    return decorate


with_reading = _passing_on(*_STEPS)
with_transaction_reading = _passing_on(_KC_SEPARATOR)
with_response_reading = _passing_on(*_MATRIX)
