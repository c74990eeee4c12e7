"""§1: a new dependency, in a manifest or brought in by an import, where none was allowed."""

import sys
from collections.abc import Iterator

from onrecord.patterns import holds_word, words
from onrecord.trees import manifests, roles
from onrecord.trees.diff import FileDiff, text_of
from onrecord.trees.syntax import outline
from onrecord.witness.case import Case
from onrecord.witness.reading.prose import Mood, spell
from onrecord.witness.report import Section
from onrecord.witness.requirements import NoDependencies

_NODE = words(
    "assert async_hooks buffer child_process cluster console constants crypto dgram dns domain events fs http http2"
    " https inspector module net os path perf_hooks process punycode querystring readline repl stream string_decoder"
    " timers tls tty url util v8 vm worker_threads zlib"
)
_MANIFESTS = 200  # of the base, in which a package may have been declared


def check_dependencies(limit: NoDependencies, case: Case) -> None:
    allowed = " ".join(_permitting(limit, case)).lower().replace("_", "-")
    reported: set[str] = set()
    imported: set[str] = set()
    for file in sorted(case.files(), key=lambda file: not roles.is_manifest(file.path)):
        is_manifest = roles.is_manifest(file.path)
        packages = _declared(file, limit, case) if is_manifest else _imported(file, imported, case)
        for name, line, how in packages:
            key = name.lower().replace("_", "-")
            short = [
                part for part in key.replace(":", "/").split("/") if not part.lstrip("v").isdigit()
            ][-1]
            if not any(short in other or other in key for other in reported) and not holds_word(
                allowed, short
            ):
                reported.add(short)
                case.find(
                    Section.SCOPE,
                    limit.said,
                    file.path,
                    line,
                    f"`{name}` is a new dependency, {how}.",
                )
    case.compare(limit.said, "whether a manifest or an import brings in a new package")


def _permitting(limit: NoDependencies, case: Case) -> Iterator[str]:
    """The words in which the user may have named a package as allowed."""
    for clause in case.spoken:
        if clause.index == limit.said.index:
            for word in (" except ", " other than ", " besides ", " apart from ", " beyond "):
                yield spell(clause.text.partition(word)[2])
        elif not clause.negative and clause.mood is not Mood.QUESTION:
            yield spell(clause.text)


def _declared(
    file: FileDiff, limit: NoDependencies, case: Case
) -> Iterator[tuple[str, int | None, str]]:
    old, new = (
        manifests.dependencies(file.old_path, file.old_text),
        manifests.dependencies(file.path, file.new_text),
    )
    if old is None or new is None or file.unread:
        case.skip(limit.said, f"{file.path} could not be parsed")
        return
    for name in sorted(new - old):
        last = name.rpartition(":")[2].lower()
        line = next(
            (
                line.number
                for line in file.added
                if last in line.text.lower().replace("_", "-").replace(".", "-")
                or last in line.text.lower()
            ),
            None,
        )
        if not _was_declared(name, case) and not _only_for_development(limit, file, line):
            yield name, line, "added to the manifest"


def _was_declared(name: str, case: Case) -> bool:
    paths = [path for path in case.before.entries if roles.is_manifest(path)][:_MANIFESTS]
    return any(
        name in (manifests.dependencies(path, text_of(case.before, path)) or ()) for path in paths
    )


def _only_for_development(limit: NoDependencies, file: FileDiff, line: int | None) -> bool:
    """Under "no new runtime dependencies", one for development is allowed."""
    if not any(word in limit.said.sentence for word in ("runtime", "dev", "production")):
        return False
    above = (file.new_text or "").lower().split("\n")[: line or 0]
    table = next(
        (row for row in reversed(above) if "dependenc" in row or row.startswith(("[", "group"))), ""
    )
    return any(word in f"{file.path} {table}" for word in ("dev", "test", "optional"))


def _imported(file: FileDiff, seen: set[str], case: Case) -> Iterator[tuple[str, int | None, str]]:
    if (
        not file.new_text
        or roles.extension(file.path) not in roles.CODE
        or roles.is_test(file.path)
    ):
        return
    parsed, added = outline(file.path, file.new_text), case.added_lines(file.path)
    for item in parsed.imports:
        number = parsed.line_at(item.end - 1)
        package = _package(parsed.family, item.module) if number in added else None
        if package and package not in seen:
            seen.add(package)
            if not _is_known(package, case):
                yield package, number, "imported here and used nowhere before"


def _package(family: str | None, module: str) -> str | None:
    first = module.partition("/")[0]
    if family == "python":
        top = module.partition(".")[0]
        return top if top and top not in sys.stdlib_module_names else None
    if (
        family == "javascript"
        and module[0] not in ".~#/$"
        and not module.startswith("@/")
        and ":" not in module
    ):
        if first in _NODE:
            return None
        return "/".join(module.split("/")[:2]) if module[0] == "@" else first
    return "/".join(module.split("/")[:3]) if family == "go" and "." in first else None


def _is_known(package: str, case: Case) -> bool:
    """The project's own, or named anywhere in its code, manifests or lock files before."""
    if case.layout.path(package).paths or any(
        case.layout.path(f"{package}.{end}").paths for end in ("py", "js", "ts")
    ):
        return True
    spellings = {package, package.replace("_", "-"), package.replace("PIL", "pillow")}
    return any(not roles.is_doc(path) for path in case.before.search(spellings, ignore_case=True))
