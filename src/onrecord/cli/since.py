"""The --since option."""

import time
from datetime import date, datetime, timedelta

import click

from onrecord import config, text
from onrecord.errors import BadInput

_DAYS_AGO = {"today": 0, "yesterday": 1}


def moment_of(written: str) -> float:
    """`7d`, `2 weeks ago`, `yesterday`, or a date and maybe a time, which are local unless they say otherwise."""
    words = written.strip().lower()
    if words in _DAYS_AGO:
        words = str(date.today() - timedelta(days=_DAYS_AGO[words]))
    try:
        return datetime.fromisoformat(words.upper().replace("/", "-")).timestamp()
    except (ValueError, OverflowError, OSError):
        pass
    try:
        if not words.isdigit():  # days, seconds or a year?
            return time.time() - config.seconds(words.removesuffix("ago"))
    except BadInput:
        pass
    raise BadInput(
        f"--since {text.one_line(written, 40)!r} is neither a date nor a length of time.",
        "Write it like 7d, 12h, yesterday or 2026-03-04.",
    )


option = click.option(
    "--since",
    metavar="WHEN",
    callback=lambda _context, _option, written: None if written is None else moment_of(written),
    help="Only replies since then, such as 7d, yesterday or 2026-03-04.",
)
