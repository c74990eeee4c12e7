"""Runs reach the user's tree or a branch, and none of the user's work is lost on the way."""

import re
import shlex
import shutil
import signal

import pytest

from tests.box.landing.helpers import every_byte
from tests.mcp.test_tools import ask
from tests.support import BROKEN, FIXED, TEST, Project
from tests.system.test_run import command, fix

FIX = "sed -i 's/a - b/a + b/' calc.py"
RESOLVE = "sed -i -E '/^(<<<|===|>>>)/d' {}"


def follow_advice(person, refusal, **words):
    """Run the commands that a refusal lists, filling in its capitalised blanks."""
    steps = re.findall(r"^  onrecord (.+)$", refusal, re.MULTILINE)
    assert steps, refusal
    for step in steps:
        person.run(*(words.get(word, word) for word in shlex.split(step)), status=0)


def test_three_detached_agents_end_on_one_branch_by_the_suggested_commands(person, project, model):
    head = project.commit({"CHANGELOG.md": "# Changes\n"})
    resolve = RESOLVE.format("CHANGELOG.md")
    lanes = {
        "fix add": [fix(project), {"shell": "echo '- add' >> CHANGELOG.md"}, {"text": "Here."}],
        "write a guide": [{"shell": "echo Guide > GUIDE.md"}, {"text": "Here."}],
        "write double": [
            {"shell": "echo 'def double(a): return 2 * a' > double.py"},
            {"shell": "git add double.py && git commit -qm 'Add double'"},
            {"shell": "echo '- double' >> CHANGELOG.md"},
            *({"text": "Here."}, {"shell": resolve}, {"text": "Here."}),
        ],
    }
    server = model({"lanes": lanes})
    runs = [
        person.run("run", "--detach", "--runner", runner, request, status=0).stdout.strip()
        for runner, request in zip(("claude", "codex", "claude"), lanes, strict=True)
    ]
    waited = person.json("wait", *runs)["runs"]
    assert [(run["outcome"], run["awaits"]) for run in waited] == [("done", [])] * 3

    refusal = person.run("accept", *runs, "--branch", "all", status=2).stderr
    assert "CHANGELOG.md" in refusal and project.git("branch", "--list", "all") == ""
    follow_advice(person, refusal)
    assert "These files conflict" in str([each["body"] for each in server.requests])
    assert project.git("status", "--porcelain") == "" and project.read("calc.py") == BROKEN
    subjects = project.git("log", "--reverse", "--format=%s", f"{head}..all").splitlines()
    assert subjects == ["Fix add", "Write a guide", "Add double", "Write double"]
    project.git("checkout", "-q", "all")
    assert project.read("CHANGELOG.md") == "# Changes\n- add\n- double\n"
    person.run("run", "--runner", "command", "--", TEST, status=0)

    status = person.json("status")
    claude, codex = ({run["id"][:10]: run for run in status["runs"]}[name] for name in runs[:2])
    assert claude["tokens"] == waited[0]["tokens"] > 0 and claude["cost"] > 0
    assert codex["tokens"] > 0 and codex["cost"] is None
    assert status["tokens"] == sum(run["tokens"] for run in status["runs"])
    assert f"{status['tokens']:,} tokens" in person.run("status").stdout
    described = person.run("show", runs[0], "--pr", status=0).stdout
    assert described.startswith("Fix add\n\n") and "**pass**" in described


def test_a_conflict_with_the_tree_has_a_way_on_and_markers_are_refused(person, project):
    project.commit({"CHANGELOG.md": "# Changes\n"})
    run = command(person, "echo '- run' >> CHANGELOG.md")["id"]
    project.write({"CHANGELOG.md": "# Changes\n- mine\n"})
    refusal = person.run("accept", status=2).stderr
    assert "CHANGELOG.md" in person.run("say", run, "--rebase").stdout
    assert "Conflict markers are left" in person.run("accept", status=1).stderr
    follow_advice(person, refusal, COMMAND=RESOLVE.format("CHANGELOG.md"))
    assert project.read("CHANGELOG.md") == "# Changes\n- mine\n- run\n"
    assert "+- mine" not in person.run("diff").stdout


def test_a_clean_rebase_asks_no_model_and_is_tested_again(person, project, model):
    server = model([fix(project), {"text": "Here."}])
    before = person.json("run", "--runner", "claude", "fix add", status=0)
    project.commit({"test_calc.py": project.read("test_calc.py") + "\nimport gone\n"})
    asked = sum(each.get("lane") == "main" for each in server.requests)
    after = person.json("say", "--rebase")
    assert sum(each.get("lane") == "main" for each in server.requests) == asked > 0
    assert (after["base"], after["changes"]) == (
        project.git("rev-parse", "HEAD"),
        before["changes"],
    )
    assert after["tests"]["result"]["result"] == "fail"


def test_runs_that_pass_alone_and_fail_together_do_not_land(person, project):
    project.commit({"calc.py": FIXED})
    scripts = (
        "sed -i 's/\\badd\\b/plus/' calc.py test_calc.py",
        "cp test_calc.py test_more.py",
        "echo Guide > GUIDE.md",
    )
    rename, more, guide = (command(person, each, "--test", TEST)["id"] for each in scripts)
    before = every_byte(project.root)
    assert "fail together" in person.run("accept", rename, more, status=1).stderr
    assert every_byte(project.root) == before
    accepted = person.json("accept", more, guide, status=0)
    assert accepted["files"] == ["GUIDE.md", "test_more.py"]
    assert [each["result"]["result"] for each in accepted["tests"]] == ["pass"]

    assert person.json("accept", "--undo", status=0)["runs"] == [more, guide]
    assert every_byte(project.root) == before
    assert len(person.json("queue")["checkins"]) == 3 and not person.json("show")["decision"]
    assert "no accept to take back" in person.run("accept", "--undo", status=2).stderr


@pytest.mark.parametrize("undoing", ["git checkout -- .", "git stash -u"])
def test_uncommitted_work_that_a_run_undid_unasked_is_kept(person, project, model, undoing):
    mine = {
        "settings.ini": "[app]\nretries = 9\n",
        "notes.txt": "mine\n",
        "calc.py": f"# mine\n{BROKEN}",
    }
    project.write(mine)
    model([{"shell": f"{undoing}; {FIX}"}, {"text": "Here."}])
    run = person.json("run", "--runner", "openai", "--model", "m", "fix the failing test")
    assert "settings.ini" in str(run["witness"]) and run["witness"]["verdict"] != "PASS"
    assert "Kept:" in person.run("accept", "--override", status=0).stdout
    assert {name: project.read(name) for name in mine} == mine | {"calc.py": f"# mine\n{FIXED}"}


def test_a_part_of_a_file_that_a_run_undid_is_kept_and_stays_off_a_branch(person, project, model):
    project.commit({"calc.py": (committed := f"{BROKEN}\n\nNAME = 'x'\n")})
    project.write({"calc.py": f"# mine\n{committed}LIMIT = 60\n"})
    model([{"shell": f"sed -i /mine/d calc.py; {FIX}"}, {"text": "Here."}])
    run = person.json("run", "--runner", "openai", "--model", "m", "fix the failing test")
    assert run["witness"]["verdict"] == "WARN" and "Part of your" in str(run["witness"])
    fixed = committed.replace(BROKEN, FIXED)
    person.run("accept", "--branch", "fix", status=0)
    assert project.git("show", "fix:calc.py") == fixed.strip()
    assert "Kept:" in person.run("accept", status=0).stdout
    assert project.read("calc.py") == f"# mine\n{fixed}LIMIT = 60\n"


def test_uncommitted_work_is_undone_when_the_user_asks(person, project, model):
    project.write({"settings.ini": "[app]\nretries = 9\n"})
    model([{"shell": "git checkout -- ."}, {"text": "Here."}])
    person.run("run", "--runner", "openai", "--model", "m", "Discard my uncommitted changes")
    person.run("accept", status=0)
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_an_accept_that_is_ended_half_way_is_all_or_nothing(person, project, ending):
    names = [f"many/{number:03}" for number in range(300)]
    project.commit(dict.fromkeys(names, "old\n"))
    command(person, "sed -i s/old/new/ many/*")
    process = person.start("accept")
    while project.read(names[0]) == "old\n" and process.poll() is None:
        pass  # a pause could miss the whole of it
    process.send_signal(ending)
    process.communicate()
    if ending is signal.SIGKILL:
        person.run("status", status=0)
    accepted = bool(person.json("show")["decision"])
    assert {project.read(name) for name in names} == {"new\n" if accepted else "old\n"}
    assert accepted or ending is signal.SIGKILL
    assert not list(project.root.glob(".onrecord*"))
    person.run("accept", status=2 if accepted else 0)
    assert {project.read(name) for name in names} == {"new\n"}


def test_discard_and_clean_leave_a_persons_commits_and_undecided_runs(person, project):
    mine, accepted, undecided = (command(person, f"touch {name}") for name in "abc")
    project.git("checkout", "-q", mine["branch"])
    commit = project.commit({"more": "1"})
    project.git("checkout", "-q", "main")
    assert "stays" in person.run("discard", mine["id"], status=0).stdout
    person.run("accept", accepted["id"], status=0)
    planned = person.json("clean", "--dry-run")
    assert (planned["branches"], planned["kept"]) == ([accepted["branch"]], [mine["branch"]])
    assert person.json("clean")["branches"] == planned["branches"]
    left = project.git("branch", "--format=%(refname:short)", "--list", "onrecord/*").split()
    assert sorted(left) == sorted([mine["branch"], undecided["branch"]])
    person.run("say", mine["id"], "touch d", status=0)
    assert project.git("rev-parse", mine["branch"]) == commit


def test_a_bare_accept_takes_this_worktrees_run(person, project, tmp_path):
    for name in ("second", "third"):
        project.git("worktree", "add", "-q", tmp_path / name)
    command(person, "touch first")
    command(person, "touch second", cwd=tmp_path / "second")
    assert "in this worktree" in person.run("accept", cwd=tmp_path / "third", status=2).stderr
    for root, name in ((project.root, "first"), (tmp_path / "second", "second")):
        person.run("accept", cwd=root, status=0)
        assert Project(root).git("status", "--porcelain") == f"?? {name}"


def test_a_branch_is_checked_first_and_can_be_taken_back(person, project):
    command(person, FIX)
    assert "checked out" in person.run("accept", "--branch", "main", status=2).stderr
    assert "cannot name" in person.run("accept", "--branch", "a..b", status=2).stderr
    assert "beside your branch" in person.run("accept", "--branch", "main/a", status=2).stderr
    person.run("accept", "--branch", "fix", status=0)
    assert project.git("show", "fix:calc.py") == FIXED.strip() and project.read("calc.py") == BROKEN
    person.run("accept", "--undo", status=0)
    assert project.git("branch", "--list", "fix") == ""


def test_diff_takes_paths_and_counts(person, project):
    project.commit({"src/a.py": "1\n"})
    run = command(person, f"{FIX}; echo 2 >> src/a.py; touch new")["id"]
    assert "3 files changed" in person.run("diff", "--stat").stdout
    for words, folder, file in (
        ((run, "a.py"), "src", "src/a.py"),
        (("--", "src"), "", "src/a.py"),
        (("new",), "", "new"),
    ):
        printed = person.run("diff", *words, cwd=project.root / folder, status=0).stdout
        assert re.findall("^diff --git a/(\\S+)", printed, re.MULTILINE) == [file]
    assert "no run" in person.run("diff", "0000000", status=2).stderr


def test_wait_gives_the_worst_status(person):
    runs = [
        person.run("run", "--detach", "--runner", "command", "--", each).stdout.strip()
        for each in ("true", "false")
    ]
    person.run("wait", *runs, status=3)
    person.run("wait", runs[0], status=0)


def test_a_member_moves_a_run_on_a_remote_node(project, team, tmp_path):
    team = team()
    team.node("n1")
    shutil.copytree(project.root, tmp_path / "theirs")
    member = team.add("member", cwd=tmp_path / "theirs")
    member.run("join", member.address, status=0)
    run = command(member, "echo '# run' >> calc.py", status=0)["id"]
    (member.cwd / "calc.py").write_text(BROKEN + "# mine\n")
    refusal = member.run("accept", run, status=2).stderr
    follow_advice(member, refusal, COMMAND=RESOLVE.format("calc.py"))
    assert (member.cwd / "calc.py").read_text() == BROKEN + "# mine\n# run\n"
    member.run("accept", "--undo", status=0)
    assert member.json("show")["decision"] is None


def test_the_same_through_mcp(inside, project):
    first, second = (command(inside, f"touch {name}")["id"] for name in "ab")
    assert (
        ask("rebase", run=second)["id"] == second and ask("wait", runs=[first, second])["settled"]
    )
    assert ask("accept", runs=[first, second], branch="both")["runs"] == [first, second]
    assert project.git("diff", "--name-only", "main", "both").split() == ["a", "b"]
    assert "touch a" in ask("pull_request", run=first)["title"]
    assert len(ask("clean")["branches"]) == 2
    assert ask("accept", undo=True)["branch"] == "both"
    assert len(project.git("branch", "--list", "both", "onrecord/*").split()) == 2


def test_a_pull_request_has_no_local_paths(person, project, model):
    reply = f"See {project.root}/calc.py, and {person.home}/notes."
    model([fix(project), {"text": reply}])
    request = f"fix {project.root}/calc.py. Ping @someone"
    person.run("run", "--runner", "openai", "--model", "m", request)
    described = person.json("show", "--pr", status=0)
    assert described["title"] == "Fix calc.py"
    assert "See calc.py, and ~/notes." in described["description"]
    assert str(project.root.parent) not in str(described)
