import os

import pytest

from onrecord.box.workspace.bundles import bundle, unbundle
from onrecord.errors import BadInput
from onrecord.git import Repo
from tests.support import Project


@pytest.fixture
def empty(tmp_path):
    return Repo.find(Project(tmp_path / "empty").root)


@pytest.mark.parametrize("files", [1, 120])
def test_a_whole_bundle_and_then_a_thin_one(project, empty, tmp_path, files):
    repo, large = Repo.find(project.root), os.urandom(100_000)
    base = project.commit({"large": large})
    commit = project.commit(
        {"large": large + b"more"} | {f"f{number}": str(number) for number in range(files)}
    )
    thin = bundle(repo, commit, [base, "0" * 40])
    assert len(thin) < 20_000
    with pytest.raises(BadInput, match=f"build on {base[:12]}"):
        unbundle(empty, thin, commit)
    unbundle(empty, bundle(repo, base, []), base)
    unbundle(empty, thin, commit)
    unbundle(empty, bundle(repo, commit, [commit]), commit)
    assert empty.file(commit, "large") == large + b"more"
    (tmp_path / "thin").write_bytes(thin)
    project.git("bundle", "verify", tmp_path / "thin")


def test_a_shallow_clone(project, empty, tmp_path):
    commit = project.commit({"more": "1"})
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), tmp_path / "shallow")
    data = bundle(Repo.find(tmp_path / "shallow"), commit, [])
    unbundle(empty, data, commit)
    assert empty.line("rev-list", commit) == commit
    unbundle(Repo.find(project.root), data, commit)
    assert project.git("rev-list", "--count", "HEAD") == "2"


def test_unsound_bundles_are_refused(project, empty):
    repo, commit = Repo.find(project.root), project.git("rev-parse", "HEAD")
    good = bundle(repo, commit, [])
    tree = repo.line(
        "mktree", stdin=f"040000 tree {project.git('rev-parse', 'HEAD:')}\t.git\n".encode()
    )
    bad = project.git("commit-tree", "-m", "bad", tree)
    for data, wanted in [
        (b"", commit),
        (good[:-30], commit),
        (bundle(repo, bad, []), bad),
        (good, "1" * 40),
    ]:
        with pytest.raises(BadInput):
            unbundle(empty, data, wanted)
