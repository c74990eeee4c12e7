"""Findings as SARIF 2.1.0, which code-scanning services and editors read."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote

import click

from onrecord import text
from onrecord.cli import output
from onrecord.errors import BadInput
from onrecord.git import Repo

sarif_option = click.option(
    "--sarif", "as_sarif", is_flag=True, help="Print SARIF 2.1.0 alone on stdout."
)

# The rule, the level ("error", "warning" or "note"), the file, the line and the message.
Row = tuple[str, str, str | None, int | None, str]


def one_format(as_json: bool, as_sarif: bool) -> None:
    if as_json and as_sarif:
        raise BadInput("--json and --sarif both print to stdout.", "Choose one.")


def emit(tool: str, findings: Iterable[Row]) -> None:
    """`tool` is the command's name, such as "punch"."""
    from importlib.metadata import version

    rows = list(findings)
    if not all(file for _, _, file, _, _ in rows):
        somewhere = _some_file()
        rows = [row if row[2] else (row[0], row[1], somewhere, 1, row[4]) for row in rows]
    driver = {
        "name": f"onrecord {tool.removeprefix('onrecord ')}",
        "version": version("onrecord"),
        "rules": [{"id": rule} for rule in dict.fromkeys(row[0] for row in rows)],
    }
    run = {"tool": {"driver": driver}, "results": [_result(*row) for row in rows]}
    output.emit_json(
        {
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [run],
        }
    )


def _some_file() -> str:
    """GitHub refuses a whole report if one result has no place. A changed file is where it will be seen."""
    repo = Repo.find(Path.cwd())
    changed = ("diff", "--name-only", "-z", "--diff-filter=d")
    for listing in ((*changed, "--cached"), changed, ("ls-files", "-z")):
        if names := repo.attempt(*listing):
            return names.partition(b"\0")[0].decode(errors="replace")
    return "."


def _result(
    rule: str, level: str, file: str | None, line: int | None, message: str
) -> dict[str, object]:
    # In a SARIF message, square brackets make a link.
    plain = text.printable(message).replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
    result: dict[str, object] = {"ruleId": rule, "level": level, "message": {"text": plain}}
    if file:
        place = {
            "artifactLocation": {"uri": quote(text.well_formed(file)), "uriBaseId": "%SRCROOT%"},
            **({"region": {"startLine": line}} if line else {}),
        }
        result["locations"] = [{"physicalLocation": place}]
    return result
