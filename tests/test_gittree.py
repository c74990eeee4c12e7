import os

import pytest

from onrecord import gittree
from onrecord.errors import BadInput
from onrecord.git import Repo
from onrecord.gittree import GitTree
from onrecord.trees.diff import MemoryTree, why_unread
from tests.support import Project

pytestmark = pytest.mark.usefixtures("inside")


def changed(repo, tree):
    return list(gittree.between(repo, gittree.base_of(repo), tree).files)


def test_the_working_tree_has_new_files_but_not_ignored_ones_and_the_index_is_untouched(project):
    project.git("update-index", "--assume-unchanged", "calc.py")
    project.write(
        {"new.py": "x\n", "__pycache__/a.pyc": "x", "calc.py": "edited\n", "settings.ini": None}
    )
    Project(project.root / "nested")
    index = (project.root / ".git/index").read_bytes()
    repo = Repo.find(project.root)
    assert changed(repo, gittree.working_tree(repo)) == ["calc.py", "new.py", "settings.ini"]
    assert (project.root / ".git/index").read_bytes() == index


def test_the_staged_tree_leaves_out_what_is_not_staged_even_before_the_first_commit(tmp_path):
    project = Project(tmp_path / "fresh")
    project.write({"a": "staged", "b": "loose"})
    project.git("add", "a")
    project.write({"a": "later"})
    repo = Repo.find(project.root)
    tree = gittree.staged_tree(repo)
    assert changed(repo, tree) == ["a"]
    assert GitTree(repo, tree).read("a") == b"staged"


def test_an_unknown_base_is_bad_input(project):
    with pytest.raises(BadInput, match="not a commit"):
        gittree.base_of(Repo.find(project.root), "--nonsense")


@pytest.mark.parametrize(
    "words", [["needle"], ["a.b(\\E"], ["é"], ["café"], ["NEEDLE"], ["absent"], []]
)
@pytest.mark.parametrize("ignore_case", [False, True])
def test_search_agrees_with_a_tree_in_memory(project, words, ignore_case):
    files = {
        "odd \n:name": "a needle\n",
        "wide.txt": "needle café\r\n".encode("utf-16"),
        "latin.txt": "café".encode("cp1252"),
        "binary": b"\0\0\0needle",
        "marks": "a.b(\\E",
    }
    tree = GitTree(Repo.find(project.root), project.commit(files))
    assert tree.search(words, ignore_case=ignore_case) == MemoryTree(files).search(
        words, ignore_case=ignore_case
    )


def test_links_submodules_and_undecodable_names(project):
    (project.root / "link").symlink_to("calc.py")
    Project(project.root / "sub", {"a": "x"})
    project.write({os.fsdecode(b"caf\xe9"): "needle"})
    repo = Repo.find(project.root)
    tree = GitTree(repo, gittree.working_tree(repo))
    assert (tree.read("link"), tree.read("sub"), tree.read("absent")) == (b"calc.py", None, None)
    assert why_unread(tree, "sub") == "submodule"
    assert tree.search(["needle"]) == ["caf\\xe9"]
    tree.close()
    assert tree.size("settings.ini") == 18
