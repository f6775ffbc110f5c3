"""The options that say how to read a file."""

import functools
from typing import Any

import click

from skillfit.cli.options import Command, combined
from skillfit.read.options import CODE_MEANINGS, COLUMN_ROLES, DATE_ORDERS, ReadOptions


def with_reading(command: Command) -> Command:
    """Add the options that say how to read a file, and pass them on as `reading`."""

    @combined(
        *(
            click.option(f"--{role}-column", metavar="NAME", help=f"A plain log's {role} column.")
            for role in COLUMN_ROLES
        ),
        *(
            click.option(
                f"--{meaning}-code", multiple=True, metavar="VALUE", help=f"Means {meaning}."
            )
            for meaning in CODE_MEANINGS
        ),
        click.option("--encoding", metavar="NAME", help="Text encoding, such as cp1251."),
        click.option("--date-order", type=click.Choice(DATE_ORDERS), help="For ambiguous dates."),
        click.option("--part", metavar="NAME", help="The zip member or sheet to read."),
    )
    @functools.wraps(command)
    def wrapped(
        encoding: str | None, date_order: str | None, part: str | None, **given: Any
    ) -> Any:
        columns = {role: name for role in COLUMN_ROLES if (name := given.pop(f"{role}_column"))}
        codes = {kind: words for kind in CODE_MEANINGS if (words := given.pop(f"{kind}_code"))}
        return command(reading=ReadOptions(columns, codes, encoding, date_order, part), **given)

    return wrapped
