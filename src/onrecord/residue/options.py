"""What a caller could pass and now cannot: a command's flags, and a Python function's keywords."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from onrecord.residue import vocabulary as words
from onrecord.residue.corpus import (
    Corpus,
    FileRole,
    Mention,
    Residue,
    ResidueKind,
    SourceFile,
    is_aside,
    is_history,
)
from onrecord.trees.diff import Diff
from onrecord.trees.syntax import Definition, Region
from onrecord.trees.syntax.imports import module_name

_CALL = 2000  # characters of a list of arguments that are read
_NAME = r"([a-z][\w-]{1,60})"
_OPTION_CALL = re.compile(
    r"""(?i:argument|option|flag)\w{0,20}\(\s{0,80}((?:["']-[^"'\n]{1,80}["'],?\s{0,80}){1,4})"""
)
# Family -> how it declares a flag without writing the dashes.
_BARE_FLAGS = {
    "go": rf"""\b(?:p?flags?|fs|\w{{0,20}}Flags\(\))\.(?:Bool|String|U?[iI]nt|Float|Duration|Count|Var)\w{{0,20}}\("""
    rf"""(?:&[\w.]{{1,60}}, )?"{_NAME}",""",
    "rust": rf"""(?:\.long\(|\blong = )"{_NAME}"|"""
    rf"""#\[(?:arg|clap|structopt)\([^\]\n]{{0,99}}\blong[,)][^\n]{{0,200}}\s{{1,80}}"""
    rf"""(?:pub )?{_NAME}:""",
    "python": rf"""(?<!\w){_NAME}: [^=,\n]{{1,60}}= typer\.Option\((?![^)]{{0,200}}"--)""",
    "javascript": rf"""\.option\(["']{_NAME}["']""",
    "bash": rf"""(?m)^[ \t]{{0,40}}(?:-\w ?\| ?)?--{_NAME}(?:=\*)?(?: ?\| ?-\w)?\)""",
}


def declared_flags(source: SourceFile) -> set[str]:
    """With two dashes each."""
    if source.role is not FileRole.CODE:
        return set()
    code, bare = source.outline.code, _BARE_FLAGS.get(source.outline.family or "")
    names = {name for call in _OPTION_CALL.findall(code) for name in re.findall(f"--{_NAME}", call)}
    without_dashes = re.finditer(bare, code) if bare else ()
    for found in without_dashes:
        name = found[found.lastindex or 1]  # a field or a parameter gives its name with hyphens
        names.add(name.replace("_", "-") if found[0].startswith(("#", name)) else name)
    return {f"--{name}" for name in names}


def flag_uses(flag: str, path: str, after: Corpus) -> list[Mention]:
    """None if the project still declares it. Go's flags take one dash too."""
    bare = flag[2:]
    holders = {
        m.source
        for form in {bare, bare.replace("-", "_")}
        for m in after.find(form)
        if not is_aside(m.path)
    }
    if any(flag in declared_flags(source) for source in holders):
        return []
    single = []
    if path.endswith(".go"):
        single = [m for m in after.find(flag[1:]) if m.before[-1:] in " `[" and not m.in_code]
    found = (m for m in (*after.find(flag), *single) if not m.after.startswith("-"))
    return [
        m for m in found if not words.OTHER_COMMAND.search(re.split(r"[|;&`]| -- ", m.before)[-1])
    ]


class Keyword(NamedTuple):
    name: str
    function: str  # as it is called: a constructor by its class
    owner: str | None
    path: str


def gone_keywords(diff: Diff, before: Corpus, after: Corpus) -> Iterator[Keyword]:
    for file in diff.files.values():
        if (
            not file.path.endswith(".py")
            or not file.removed
            or is_aside(file.path)
            or is_history(file.path)
        ):
            continue
        old, new = before.source(file.old_path), after.source(file.path)
        had, has = (_signatures(source) if source else {} for source in (old, new))
        for (owner, name), now in has.items():
            if "**" in now:
                continue
            for keyword in sorted(had.get((owner, name), now) - now - {"self", "cls", "**"}):
                built = name == "__init__" and owner
                yield Keyword(keyword, built or name, None if built else owner, file.path)


def _signatures(source: SourceFile) -> dict[tuple[str | None, str], set[str]]:
    found: dict[tuple[str | None, str], set[str]] = {}
    for item in source.outline.definitions:
        if item.kind == "function" and not item.local:
            listed = _arguments(source.outline.bare_code, item.offset + len(item.name))
            names = {
                "**" if part.lstrip().startswith("**") else re.split("[:=]", part)[0].strip()
                for _, part in listed
            }
            unknown = not listed or _is_wrapped(source, item)
            found.setdefault((item.owner, item.name), set()).update({"**"} if unknown else names)
    return {
        key: {name for name in names if name == "**" or name.isidentifier()}
        for key, names in found.items()
    }


def _is_wrapped(source: SourceFile, item: Definition) -> bool:
    """A decorator may take keywords of its own."""
    above = source.lines[item.line - 2].strip() if item.line > 1 else ""
    return above.startswith(("@", ")")) and above not in ("@staticmethod", "@classmethod")


def _arguments(content: str, start: int) -> list[tuple[int, str]]:
    """The offset and text of each item in the brackets that open at `start`. Empty if they do not close."""
    if content[start : start + 1] != "(":
        return []
    found, depth, begun = [], 0, start + 1
    marks = re.finditer(r"""[()\[\]{},]|"[^"\n]*"|'[^'\n]*'""", content[start : start + _CALL])
    for mark in marks:
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == 0 or (depth == 1 and mark[0] == ","):
            found.append((begun, content[begun : start + mark.start()]))
            begun = start + mark.end()
        if depth == 0:
            return found
    return []


def stale_keywords(keywords: list[Keyword], after: Corpus) -> Iterator[Residue]:
    for keyword in keywords:
        mentions = after.find(keyword.function)
        sources = {mention.source for mention in mentions}
        homes = {
            (source, item.owner)
            for source in sources
            for item in source.defined.get(keyword.function, ())
        }
        if len(homes) != 1:
            continue
        for call in mentions:
            if not _calls(call, keyword, after):
                continue
            for offset, argument in _arguments(call.source.content, call.offset + len(call.text)):
                if passed := re.match(rf"\s*({keyword.name}) ?=(?!=)", argument):
                    mention = Mention(call.source, offset + passed.start(1), keyword.name)
                    message = (
                        f"`{keyword.function}` in {keyword.path} no longer takes `{keyword.name}`."
                    )
                    yield mention.residue(mention.kind(ResidueKind.FUNCTION), keyword.name, message)


def _calls(mention: Mention, keyword: Keyword, after: Corpus) -> bool:
    source = mention.source
    if (
        not mention.after.startswith("(")
        or mention.before.endswith(("def ", "class "))
        or mention.tells_of_the_past
    ):
        return False
    if keyword.owner:
        return (
            bool(mention.qualifier)
            and keyword.owner in source.words
            and mention.text not in words.STOCK_NAMES
        )
    if source.role is FileRole.CODE and mention.place is Region.STRING:
        return False  # such as a repr
    if not mention.in_code:
        return mention.qualifier is None or mention.qualifier in after.modules
    if mention.qualifier not in (None, module_name(keyword.path)):
        return False
    item = source.imported.get(mention.qualifier or mention.text)
    return (
        bool(after.resolver.resolve(source.path, "python", item))
        if item
        else source.path == keyword.path
    )
