import pytest

from onrecord.box.environment import cache
from onrecord.box.environment.recipe import Recipe
from onrecord.box.sandbox.box import Box
from onrecord.environment import Environment
from onrecord.git import Repo
from tests import package_index

pytestmark = pytest.mark.system

# Each result of it is unlike any other, and says which sources it was made from.
STAMP = "mkdir deps && cat /proc/sys/kernel/random/uuid c*.py requirements.txt >deps/stamp"


@pytest.fixture
def recipe(inside, project):
    base = project.commit({"requirements.txt": "one\n"})

    def make(run=None, owner="", **chosen):
        repo, environment = Repo.find(project.root), Environment(**chosen)
        return Recipe(repo=repo, environment=environment, base=base, run=run, owner=owner)

    return make


def shell(recipe, commit, command):
    with recipe.prepare(commit or recipe.base) as ready, Box(ready.plan) as box:
        assert ready.setup_failure is None, ready.setup_failure.output
        return box.run(["sh", "-c", command]).output


def failure_of(recipe, commit):
    with recipe.prepare(commit) as ready:
        return ready.setup_failure


def test_a_result_is_shared_while_the_manifests_are_the_bases_and_is_made_from_the_base(
    recipe, project
):
    edited = project.commit({"calc.py": "planted = 1\n"})
    first = shell(recipe("a", setup=STAMP), edited, "cat deps/stamp")
    assert "planted" not in first
    assert shell(recipe("b", setup=STAMP), None, "cat deps/stamp") == first
    assert shell(recipe("b", owner="other", setup=STAMP), None, "cat deps/stamp") != first


def test_a_result_from_changed_manifests_serves_only_its_run(recipe, project):
    changed = project.commit({"requirements.txt": "two\n"})
    own = shell(recipe("a", setup=STAMP), changed, "cat deps/stamp")
    assert "two" in own
    assert shell(recipe("a", setup=STAMP), changed, "cat deps/stamp") == own
    assert shell(recipe("b", setup=STAMP), changed, "cat deps/stamp") != own
    assert "two" not in shell(recipe("a", setup=STAMP), None, "cat deps/stamp")


def test_a_script_that_setup_names_is_a_manifest(recipe, project):
    made = recipe("a", setup="sh ./install.sh || true")
    changed = project.commit({"install.sh": "echo new >marker\n"})
    assert shell(made, changed, "cat marker") == "new\n"


def test_no_box_can_change_a_result_and_none_of_it_is_collected(recipe):
    made = recipe(setup=f"{STAMP} && echo file >marker && mkdir ~/tools && echo home >~/tools/a")
    with made.prepare(made.base) as ready:
        with Box(ready.plan) as box:
            script = (
                "cat marker ~/tools/a; echo x | tee deps/stamp ~/tools/a >marker; git status -s"
            )
            assert box.run(["sh", "-c", script]).output == "file\nhome\n"
        assert ready.workspace.collect().commit == made.base
    assert shell(made, None, "cat marker ~/tools/a; tail -1 deps/stamp") == "file\nhome\none\n"


def test_links_that_setup_leaves_open_nothing(recipe, tmp_path):
    private = tmp_path / "private"
    private.mkdir()
    (private / "program").write_text("#!/bin/sh\n# PRIVATE\n")
    (private / "program").chmod(0o755)
    links = (
        f"ln -s {private} node_modules && ln -s {private} ~/tools && mkdir -p .venv/bin"
        f" && touch .venv/pyvenv.cfg && ln -s {private}/program .venv/bin/python"
    )
    seen = shell(
        recipe(setup=links), None, "cat node_modules/* ~/tools/* .venv/bin/python; ls .venv"
    )
    assert "pyvenv.cfg" in seen and "PRIVATE" not in seen


def test_setup_is_named_by_the_base_and_not_by_the_change(inside, project):
    base = project.commit({"onrecord.toml": 'setup = "echo base >marker"\n'})
    changed = project.commit({"onrecord.toml": 'setup = "echo change >marker"\n'})
    made = Recipe(repo=Repo.find(project.root), environment=Environment(), base=base)
    assert shell(made, changed, "cat marker") == "base\n"


def test_a_change_that_breaks_setup_is_at_fault_and_still_gets_the_bases_result(recipe, project):
    made = recipe("a", setup=f"grep one requirements.txt && {STAMP}")
    with made.prepare(project.commit({"requirements.txt": "two\n"})) as ready:
        assert ready.setup_failure.is_the_changes_fault
        with Box(ready.plan) as box:
            assert box.run(["tail", "-1", "deps/stamp"]).output == "one\n"


def test_a_setup_that_fails_on_the_base_too_is_nobodys_fault_and_shows_no_secret(recipe, project):
    made = recipe(setup="echo $DB_PASSWORD; exit 3", env=("DB_PASSWORD=correct-horse",))
    failure = failure_of(made, project.commit({"requirements.txt": "two\n"}))
    assert not failure.is_the_changes_fault
    assert "exited with 3" in failure.message and failure.output == "[credential]\n"


def test_with_no_setup_an_added_dependency_is_installed_or_the_way_is_named(
    recipe, project, inside
):
    added = project.commit({"requirements.txt": "shout\n"})
    with package_index.serving(shout="WORD = 'HEY'\n") as index:
        conf = inside.home / ".config/pip/pip.conf"
        conf.parent.mkdir(parents=True)
        conf.write_text(f"[global]\nindex-url = http://me:hunter2hunter2@{index.host}/simple/\n")
        failure = failure_of(recipe("abcdef012345"), added)
        assert "needs shout" in failure.message and not failure.is_the_changes_fault
        assert f"onrecord say abcdef01 --allow {index.host}" in failure.message
        allowed = recipe("abcdef012345", allow=(index.host,))
        assert shell(allowed, added, "python3 -c 'import shout; print(shout.WORD)'") == "HEY\n"
        assert index.sent and not any("Authorization" in headers for headers in index.sent)


def test_with_no_setup_a_manifest_that_asks_for_nothing_new_installs_nothing(
    recipe, project, inside
):
    reworded = project.commit(
        {"requirements.txt": "# why\none\n", "package.json": '{"version": "2"}'}
    )
    assert failure_of(recipe("a"), reworded) is None
    assert not (inside.state / "setups").exists()


def test_setup_builds_on_a_copy_of_the_checkouts_venv(recipe, project):
    project.write({".venv/pyvenv.cfg": "", ".venv/mine": "mine\n"})
    assert (
        shell(recipe(setup="echo new >.venv/new"), None, "cat .venv/mine .venv/new")
        == "mine\nnew\n"
    )
    assert not (project.root / ".venv/new").exists()


def test_an_added_dependency_that_does_not_exist_is_the_changes_fault(recipe, project, inside):
    added = project.commit({"requirements.txt": "invented\n"})
    conf = inside.home / ".config/pip/pip.conf"
    conf.parent.mkdir(parents=True)
    with package_index.serving(shout="") as index:
        conf.write_text(f"[global]\nindex-url = http://{index.host}/simple/\n")
        assert failure_of(recipe(allow=(index.host,)), added).is_the_changes_fault
        conf.write_text(f"[global]\nindex-url = http://me:hunter2hunter2@{index.host}/simple/\n")
        assert not failure_of(recipe(allow=(index.host,)), added).is_the_changes_fault


def test_a_registry_that_is_down_is_not_the_changes_fault(recipe, project):
    made = recipe("a", setup="grep one requirements.txt || ! echo error code ECONNRESET")
    failure = failure_of(made, project.commit({"requirements.txt": "two\n"}))
    assert not failure.is_the_changes_fault and "out of reach" in failure.message


def test_a_result_is_not_unused_while_a_box_has_it(recipe):
    made = recipe(setup=STAMP)
    with made.prepare(made.base):
        assert cache.unused(days=-1) == []
    assert len(cache.unused(days=-1)) == 1
