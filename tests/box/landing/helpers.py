import os
import stat

from onrecord.box.landing import plan, transaction
from onrecord.box.landing.journal import Journal
from onrecord.box.landing.merge import Work
from onrecord.git import Repo

LINES = "".join(f"{number}\n" for number in range(12))


def land(root, *works, record=lambda _: None):
    with transaction.locked(Repo.find(root), record) as tree:
        planned = plan.plan(tree.repo, works, tree.scratch)
        tree.change(Journal.of(planned, b"accepted"), planned.sources)


def undo(root):
    with transaction.locked(repo := Repo.find(root), lambda _: None) as tree:
        tree.undo(transaction.kept(repo)[0], b"undone")


def recover(root, record=lambda _: None):
    with transaction.locked(Repo.find(root), record) as tree:
        return tree.recover()


def work(project, change):
    """A run's commit on HEAD, with the tree left at HEAD. `change` is files to write, or a function that edits."""
    base = project.git("rev-parse", "HEAD")
    result = project.commit(change() or {} if callable(change) else change)
    project.git("reset", "-q", "--hard", base)
    return Work(base, result)


def every_byte(root):
    """All that is in a working tree: each path's kind, permissions and content."""
    found = {}
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (root / folder / name for name in (*folders, *names) if name != ".git"):
            mode = path.lstat().st_mode
            content = path.read_bytes() if stat.S_ISREG(mode) else None
            found[str(path.relative_to(root))] = (
                mode,
                path.readlink() if path.is_symlink() else content,
            )
    return found
