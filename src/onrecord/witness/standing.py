"""The project's written rules that bear on a change. They are read from the base, so no change can rewrite them."""

import posixpath
import re

from onrecord.trees.diff import SYMLINK, Diff, Tree, text_of

_NAMES = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md")
_IMPORT = re.compile(r"^@(\S{1,200}\.md)\s*$", re.M)


def rule_files(diff: Diff) -> dict[str, str]:
    """Path -> text, for the root and each folder above a changed file, outermost first. Copies are given once."""
    folders = {""}
    for file in diff.files.values():
        for path in (file.old_path, file.path):
            names = path.split("/")
            folders.update("/".join(names[:depth]) for depth in range(len(names)))
    found: dict[str, str] = {}
    for folder in sorted(folders, key=lambda folder: (folder.count("/"), folder)):
        for name in _NAMES:
            path = _followed(diff.before, posixpath.join(folder, name))
            imports = _IMPORT.findall(text_of(diff.before, path) or "")
            for each in (path, *(_beside(path, imported) for imported in imports)):
                content = (text_of(diff.before, each) or "").strip()
                if _IMPORT.sub("", content).strip() and content not in found.values():
                    found[each] = content
    return found


def _followed(tree: Tree, path: str) -> str:
    """CLAUDE.md is often a link to AGENTS.md. A link that leaves the tree leads nowhere."""
    if path in tree.entries and tree.entries[path].mode == SYMLINK:
        return _beside(path, (tree.read(path) or b"").decode(errors="replace"))
    return path


def _beside(path: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
