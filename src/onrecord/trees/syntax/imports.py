"""What a file imports, and which of the project's files that means. No build settings are read."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple


class Import(NamedTuple):
    module: str  # as written
    offset: int  # of the statement
    end: int
    names: tuple[str, ...] = ()  # taken from the module, as it spells them; "*" for all
    # What the importing file calls each name, or the module itself if there are none.
    bound: tuple[str, ...] = ()


_PYTHON = re.compile(
    r"^[ \t]*+(?P<start>)(?:from[ \t]++(?P<module>[\w.]++)[ \t]++)?"
    r"import[ \t]*+(?P<names>\([^()]*+\)|(?<=[ \t])(?>(?:[\w., \t*]|\\\n)+))",
    re.M,
)
_SCRIPT = re.compile(
    r"\b(?:(?:import|export)\b(?P<names>[\w$\s,*]{0,120}+(?:\{[^{}]*+\}\s{0,9}from\s{0,9})?)(?:\((?=['\"]))?"
    r"|(?:(?:const|let|var)\s{1,9}(?P<taken>\{[^{}]*+\}|[\w$]++)\s{0,9}=\s{0,9})?require\()"
    r"['\"](?P<module>[^'\"\n]{1,300})['\"]"
)
_OTHERS = {
    "go": r'^(?:import)?[ \t]++(?:[\w.]++[ \t]++)?"([\w./~-]++)"[ \t]*+$',
    "rust": r"^[ \t]*+(?:pub(?:\(\w++\))? )?(?:use |mod (?=\w++;))([\w:]++)",
    "java": r"^import (?:static )?([\w.]++)",
    "ruby": r"""^[ \t]*+require(?:_relative)?[ (]['"]([^'"\n]++)""",
    "c": r'^[ \t]*+#[ \t]*+include[ \t]*+["<]([^">\n]++)',
    "csharp": r"^using (?:static )?([\w.]++);",
    "php": r"""^[ \t]*+(?:use |(?:require|include)(?:_once)?[^'"\n]{1,20}['"]/?)([\w\\./-]++)""",
    "bash": r"""^[ \t]*+(?:source|\.) ["']?(?:\$[^/\n]{1,60}/)?([\w./-]++)""",
    "swift": r"^import (\w++)",
    "lua": r"""\brequire[ (]{1,2}['"]([\w./-]++)""",
}
_NAMESAKES = 200  # files of one name, among which the nearest is chosen
_SOURCE_ROOT = re.compile(r"(?!tests?/|examples?/)(.*/)?(src|lib)/")
_SUFFIXES = {
    "python": (".py", "/__init__.py", ".pyi", ".pyx"),
    "javascript": (
        "",
        *(
            f"{at}.{end}"
            for at in ("", "/index")
            for end in ["ts", "tsx", "js", "jsx", "mjs", "cjs", "json", "d.ts"]
        ),
    ),
    "rust": (".rs", "/mod.rs"),
    "java": (".java", ".kt", ".scala"),
    "ruby": (".rb", ""),
    "csharp": (".cs",),
    "php": ("", ".php"),
    "lua": (".lua", "/init.lua"),
}


def imports_in(family: str | None, code: str) -> Iterator[Import]:
    if family == "python":
        yield from _python(code)
    elif family == "javascript":
        yield from _script(code)
    elif family in _OTHERS:
        for found in re.finditer(_OTHERS[family], code, re.M):
            last = re.split(r"\W", found[1].rstrip(":."))[-1]
            yield Import(found[1], found.start(), found.end(), (), (last,))


def _python(code: str) -> Iterator[Import]:
    for found in _PYTHON.finditer(code):
        parts = [
            words
            for part in found["names"].strip("()").split(",")
            if (words := part.replace("\\", " ").split())
        ]
        extent = found.start("start"), found.end()
        if found["module"]:
            yield Import(
                found["module"], *extent, tuple(p[0] for p in parts), tuple(p[-1] for p in parts)
            )
        else:
            yield from (
                Import(part[0], *extent, (), (part[-1].rpartition(".")[2],)) for part in parts
            )


def _script(code: str) -> Iterator[Import]:
    for found in _SCRIPT.finditer(code):
        whole, brace, listed = (found["names"] or found["taken"] or "").partition("{")
        parts = [
            words
            for part in listed.partition("}")[0].split(",")
            if (words := re.findall(r"[\w$]+", part))
        ]
        parts = [part[1:] if part[0] == "type" and part[1:] else part for part in parts]
        own = [word for word in re.findall(r"[\w$]+", whole) if word not in ("as", "from", "type")]
        if brace:
            yield Import(
                found["module"],
                *found.span(),
                tuple(p[0] for p in parts),
                tuple(p[-1] for p in parts),
            )
        if own or not brace:
            yield Import(
                found["module"],
                *found.span(),
                ("*",) if "*" in whole and not own else (),
                tuple(own[:1]),
            )


def module_name(path: str) -> str:
    """The word by which other files import this one."""
    folder, _, name = path.rpartition("/")
    stem = name.partition(".")[0] or name
    by_folder = stem in ("__init__", "index", "mod", "init") or name.endswith(".go")
    return (folder.rpartition("/")[2] if by_folder else "") or stem


class Resolver:
    """Finds the files that an import or a path means, among those of one tree."""

    def __init__(self, paths: Iterable[str]) -> None:
        self.paths = frozenset(paths)

    def ending(self, tail: str) -> list[str]:
        """The files and folders whose paths end with these whole parts."""
        return self._by_tail.get(tail, [])

    def resolve(self, importer: str, family: str | None, item: Import) -> list[str]:
        found = self.module(importer, family, item.module)
        if family == "python":
            prefix = item.module if item.module.endswith(".") else f"{item.module}."
            found = found + [
                path for name in item.names for path in self.module(importer, family, prefix + name)
            ]
        return found

    def module(self, importer: str, family: str | None, module: str) -> list[str]:
        folder = posixpath.dirname(importer)
        if family == "python":
            return self._python(folder, module)
        if family == "go":
            return self._go(module)
        suffixes = _SUFFIXES.get(family or "", ("",))
        if family == "javascript":
            stems = (module, re.sub(r"\.[cm]?jsx?$", "", module))
            if module.startswith("."):
                return self._first(
                    posixpath.join(folder, stem) + end for stem in stems for end in suffixes
                )
            aliased = module.startswith(("@/", "~/"))
            return (
                self._nearest(folder, (stem[2:] + end for stem in stems for end in suffixes))
                if aliased
                else []
            )
        parts = (
            re.split(r"::|\.|\\", module)
            if family in ("rust", "java", "csharp", "lua")
            else module.split("\\")
        )
        stem = "/".join(part for part in parts if part not in ("crate", "self", "super", ""))
        shorter = ""
        if family in ("rust", "java"):
            shorter = posixpath.dirname(stem)  # the last part may be a name in the file
        elif family == "php":
            shorter = stem.partition("/")[2]  # the first part may be the vendor's
        stems = (stem, shorter)
        names = [stem + end for stem in stems if stem for end in suffixes]
        return self._first(posixpath.join(folder, name) for name in names) or self._nearest(
            folder, names
        )

    def _python(self, folder: str, module: str) -> list[str]:
        name = module.lstrip(".")
        tails = [(name.replace(".", "/") + end).lstrip("/") for end in _SUFFIXES["python"]]
        if dots := len(module) - len(name):
            return self._first(posixpath.join(folder, "../" * (dots - 1), tail) for tail in tails)
        # An absolute import starts at a folder that is not itself a package.
        roots = {path: path[: -len(tail)] for tail in tails for path in self.ending(tail)}
        outside = [
            path
            for path, root in roots.items()
            if not root or root + "__init__.py" not in self.paths
        ]
        near = [
            path
            for path in outside
            if f"{folder}/".startswith(roots[path]) or _SOURCE_ROOT.fullmatch(roots[path])
        ]
        candidates = outside if not near and "." in name else near
        return sorted(candidates, key=lambda path: -len(posixpath.commonprefix([path, folder])))[:1]

    def _go(self, module: str) -> list[str]:
        parts = module.split("/")
        folders = ("/".join(parts[start:]) for start in range(1, len(parts)))
        return next(
            (self._go_packages[folder] for folder in folders if folder in self._go_packages), []
        )

    def _first(self, candidates: Iterable[str]) -> list[str]:
        return next(
            ([path] for path in map(posixpath.normpath, candidates) if path in self.paths), []
        )

    def _nearest(self, folder: str, tails: Iterable[str]) -> list[str]:
        for tail in tails:
            if found := [path for path in self.ending(tail)[:_NAMESAKES] if path in self.paths]:
                return [max(found, key=lambda path: len(posixpath.commonprefix([path, folder])))]
        return []

    @cached_property
    def folders(self) -> frozenset[str]:
        found = {path.rpartition("/")[0] for path in self.paths}
        return frozenset(
            folder[: cut.start()]
            for folder in found
            if folder
            for cut in re.finditer("/|$", folder)
        )

    @cached_property
    def _by_tail(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self.paths | self.folders):
            tail = path
            while tail:
                found[tail].append(path)
                tail = tail.partition("/")[2]
        return found

    @cached_property
    def _go_packages(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self.paths):
            if path.endswith(".go") and not path.endswith("_test.go"):
                found[posixpath.dirname(path)].append(path)
        return found
