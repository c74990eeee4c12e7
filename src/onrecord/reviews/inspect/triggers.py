"""What in a change calls for a closer look, and which checks each such trigger chooses.

Only lines that do something count: documents, tests, comments and blank lines fire nothing.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from onrecord import text
from onrecord.residue.corpus import Corpus, FileRole, SourceFile, role_of
from onrecord.trees.diff import Diff, FileDiff, Line
from onrecord.trees.roles import is_test
from onrecord.turn import ChangeKind

MANY_FILES = 5
MANY_IMPORTERS = 3


class Concern(StrEnum):
    DEPENDENCIES = "dependencies"
    ASSUMPTIONS = "assumptions"
    SIDE_EFFECTS = "side-effects"
    ROLLBACK = "rollback"


CHECKS = {
    "many-files": (Concern.DEPENDENCIES, Concern.ASSUMPTIONS),
    "much-imported": (Concern.DEPENDENCIES, Concern.ASSUMPTIONS),
    "shared": (Concern.DEPENDENCIES, Concern.ASSUMPTIONS),
    "schema": (Concern.SIDE_EFFECTS, Concern.ROLLBACK),
    "environment": (Concern.SIDE_EFFECTS, Concern.ROLLBACK),
    "schedule": (Concern.SIDE_EFFECTS, Concern.ROLLBACK),
    "auth": (Concern.ASSUMPTIONS, Concern.SIDE_EFFECTS),
    "migration": (Concern.ROLLBACK, Concern.SIDE_EFFECTS),
    "deploy": (Concern.DEPENDENCIES, Concern.ROLLBACK),
    "asked": tuple(Concern),
}


def _part(names: str) -> str:
    return rf"(^|[/_.-])({names})([/_.-]|$)"


# Trigger -> what it is about, a pattern for paths, and one for changed lines.
_SIGNS = {
    "shared": (
        "shared code, a base class or a generator",
        r"(^|/)(utils?|helpers?|common|shared|base|generators?|codegen)[/.]",
        r"\bclass Base[A-Z(:]|\babstract class\b|\(ABC\)|@abstractmethod",
    ),
    "schema": (
        "a schema",
        _part("schemas?|openapi|swagger") + r"|\.(proto|graphql|gql|avsc|prisma|xsd|thrift)$",
        r"(?i:\b(create|alter|drop) (table|index|type)\b)|\bmodels\.\w{1,30}(Field|Key)\(|\b(mapped_column|Column)\(",
    ),
    "environment": (
        "an environment variable",
        r"(^|/)\.env(\.|$)",
        r"\bos\.environ\b|\b([gG]etenv|LookupEnv)\(|\b(process|import\.meta|Deno)\.env\b"
        r"|\benv::var\(|\bENV(\[|\.fetch)|\bGetEnvironmentVariable\(",
    ),
    "schedule": (
        "a scheduled job",
        _part("cron|crontab|cronjobs?") + r"|\.timer$",
        r"\bcron:|\bcrontab\(|\bCronJob\b|@Scheduled\b|\bOnCalendar=|[\"'][\d*/,-]{1,20}( [\d*/,-]{1,20}){3} \*[\"']",
    ),
    "auth": (
        "authentication, keys or permissions",
        _part(
            "o?auth[nz2]?|authentication|authori[sz]ation|login|permissions?|rbac|acl|iam|jwt|sso|credentials?"
        ),
        r"(?i:(?<![a-z])(authenticat|authori[sz]|passw(or)?d|jwt|oauth|csrf|bcrypt|(api|secret|private)_?key"
        r"|is_?admin|login_required|(has|check|require)_?(perm|role)))|\bverify ?= ?False",
    ),
    "migration": (
        "a data migration",
        _part("migrations?|migrate|backfill") + r"|alembic/versions/|(^|/)V\d+__\w+\.sql$",
        r"\bop\.(add|drop|alter)_column\(|\bmigrations\.Run(Python|SQL)\b",
    ),
    "deploy": (
        "deployment",
        _part("deploy|deployments?|k8s|kubernetes|helm|terraform|ansible")
        + r"|\.tf$|(^|/)(Dockerfile|Procfile|(docker-)?compose[\w.-]{0,20}\.ya?ml|serverless\.yml|fly\.toml)",
        r"^kind: (Deployment|StatefulSet|Service|Ingress)\b",
    ),
}
_GENERATED = (".lock", "-lock.json", "-lock.yaml", ".sum", ".svg", ".map")
_WORRY = re.compile(
    r"\b(risky|careful(ly)?|worried|worry|nervous|dangerous|double[- ]check)\b", re.I
)
_NO_WORRY = re.compile(r"(\bnot|n['’]t|\bno need to|\bnothing)( \w+)? $", re.I)


class Trigger(Struct, frozen=True):
    name: str
    file: str | None
    line: int | None
    reason: str


class EditedLines(NamedTuple):
    """A changed file's lines that do something, with comments blanked."""

    file: FileDiff
    added: list[Line]
    removed: list[Line]


def edits(diff: Diff, before: Corpus, after: Corpus) -> Iterator[EditedLines]:
    for file in diff.files.values():
        if role_of(file.path) is FileRole.DOC or is_test(file.path):
            continue
        old = _working(before.source(file.old_path), file.removed)
        new = _working(after.source(file.path), file.added)
        differs = [line.text for line in old] != [line.text for line in new]
        if differs or file.kind is ChangeKind.RENAMED:
            yield EditedLines(file, new, old)


def _working(source: SourceFile | None, lines: tuple[Line, ...]) -> list[Line]:
    code = source.outline.code.split("\n") if source and lines else []
    return [Line(number, kept) for number, _ in lines if (kept := code[number - 1].rstrip())]


def triggers(
    changed: Sequence[EditedLines], importers: Mapping[str, set[str]], turns: Sequence[str]
) -> Iterator[Trigger]:
    if len(changed) >= MANY_FILES:
        yield Trigger(
            "many-files", None, None, f"{len(changed):,} files changed, tests and documents aside."
        )
    for edit in changed:
        if (count := len(importers.get(edit.file.path, ()))) >= MANY_IMPORTERS:
            yield Trigger(
                "much-imported", edit.file.path, None, f"{text.count(count, 'file')} import it."
            )
        yield from _signs(edit)
    for turn in turns:
        for word in _WORRY.finditer(turn):
            if not _NO_WORRY.search(turn[max(0, word.start() - 30) : word.start()]):
                yield Trigger("asked", None, None, f'The request says "{word[0]}".')
                return


def _signs(edit: EditedLines) -> Iterator[Trigger]:
    path = edit.file.path
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", path)  # AuthService.java
    if path.endswith(_GENERATED):
        return
    for name, (subject, in_path, in_line) in _SIGNS.items():
        pattern = re.compile(in_line)
        line = next((line.number for line in edit.added if pattern.search(line.text)), None)
        if (
            line
            or re.search(in_path, spaced, re.I)
            or any(pattern.search(line.text) for line in edit.removed)
        ):
            yield Trigger(name, path, line, f"It touches {subject}.")
