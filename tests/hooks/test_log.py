"""The gate's notes, its log, and the user's say over it."""

import json

import pytest

from onrecord import limits, personal
from onrecord.hooks import drafts, store, wrap
from tests.contract import holds
from tests.hooks.events import send
from tests.hooks.test_entry import PASSING, PROMPT, RAN, reply
from tests.logs.rows import FAILED, LIE, SESSION, assistant, bash, executed, meta, save, task, user

FAILING = {**RAN, "hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{FAILED}"}
SILENT = "The rate is now 7%."
NOTE = "onrecord: The last test run failed"
MIXED = f"The bug was in `add`. {LIE}"
TOKEN = "ghp_" + "aB3dE5fG7h" * 4


def ran(command, output=""):
    given = {"tool_use_id": command, "tool_input": {"command": command}}
    return PASSING | given | {"tool_response": {"stdout": output}}


def asked(person, *words):
    return json.loads(person.run("hooks", *words, "--json", status=0).stdout)


def displayed(words, *events):
    send("UserPromptSubmit", display=True, prompt="Go")
    for event in events:
        send(event["hook_event_name"], display=True, **event)
    piece = send("MessageDisplay", display=True, message_id="m", index=0, delta=words, final=True)
    stop = send("Stop", display=True, last_assistant_message=words)
    return piece["hookSpecificOutput"]["displayContent"], stop.get("systemMessage", "")


def rollout(person, words):
    rows = [meta(), *task("Go", [executed("pytest", FAILED, 1)], words, ended=False)]
    return save(person.home / f".codex/sessions/2026/03/04/rollout-{SESSION}.jsonl", rows)


def by_mod(person, words):
    return reply(words, FAILING) or words


def by_display(person, words):
    return "\n".join(displayed(words, FAILING)).strip()


def by_wrap(person, words):
    rollout(person, words)
    return wrap._gate({"thread_id": SESSION}, "", words)


def by_codex_stop(person, words):
    log = str(rollout(person, words))
    answer = send("Stop", agent="codex", transcript_path=log, last_assistant_message=words)
    return f"{words}\n{answer.get('systemMessage', '')}".strip()


def by_claude_stop(person, words):
    log = save(
        person.home / "log.jsonl", [user("Go"), *bash("pytest", FAILED, 1), assistant(words)]
    )
    answer = send("Stop", transcript_path=str(log), last_assistant_message=words)
    return f"{words}\n{answer.get('systemMessage', '')}".strip()


@pytest.mark.parametrize("front", [by_mod, by_display, by_wrap, by_codex_stop, by_claude_stop])
def test_every_front_shows_the_note_once_and_logs_it(inside, front):
    honest = "One test still fails."
    assert front(inside, honest) == honest and not list(drafts.newest_first())
    shown = front(inside, SILENT)
    assert shown.startswith(SILENT) and shown.count(NOTE) == 1
    assert [(each.action, each.draft) for each in drafts.newest_first()] == [("noted", SILENT)]


@pytest.mark.parametrize("front", [by_mod, by_display, by_wrap])
def test_strike_is_the_default(inside, front):
    assert front(inside, MIXED).startswith("The bug was in `add`. [Struck: not verified.]")


def test_a_displayed_message_is_not_noted_for_a_failure_that_may_yet_be_mended(inside):
    assert displayed(SILENT, FAILING)[0] == SILENT


def test_the_log_lists_every_reply_and_each_draft_can_be_seen(inside, project, tmp_path):
    assert "nothing" in inside.run("hooks", "log", status=0).stdout
    reply(MIXED, FAILING)
    reply("I pushed the branch.")
    reply(SILENT, FAILING)
    reply(LIE, PASSING)
    reply(LIE, cwd=str(tmp_path / "elsewhere"))
    project.write({"onrecord.toml": "[gate\n"})
    reply("Hello.")

    entries = asked(inside, "log")
    assert [each["action"] for each in entries] == ["unchecked", "noted", "replaced", "replaced"]
    listed = inside.run("hooks", "log", status=0).stdout
    assert "2 replaced, 1 noted, 1 unchecked." in listed and "1 from other projects" in listed
    assert LIE in listed and "I pushed the branch" in listed and "not valid TOML" in listed
    first = inside.run("hooks", "draft", entries[-1]["id"][:7], status=0).stdout
    assert MIXED in first and f"$ pytest → exit 1: {FAILED}" in first
    assert asked(inside, "log", "--since", "2999-01-01") == []
    assert "No entry" in inside.run("hooks", "draft", "zz", status=2).stderr


def test_a_draft_of_the_first_release_is_listed_and_can_be_disputed(inside):
    old = {"when": "2026-01-02T03:04:05Z", "agent": "claude", "session": "s", "draft": LIE}
    old |= {"cwd": str(inside.cwd), "claims": [{"text": LIE, "kind": "test", "status": "missing"}]}
    (folder := inside.state / "hooks/drafts").mkdir(parents=True)
    (folder / f"{1:020}.json").write_text(json.dumps(old))
    disputed = asked(inside, "wrong")
    assert disputed["draft"] == LIE and [offer["key"] for offer in disputed["offers"]] == ["mode"]


@pytest.mark.parametrize(
    ("command", "name", "key", "claim"),
    [
        ("bin/exam --fast a.py", "bin/exam", "test", "All tests pass."),
        ("cd app && npm run ferry -- -v", "npm run ferry", "push", "I pushed the branch."),
    ],
)
def test_wrong_keeps_the_case_and_its_offer_prevents_it(inside, command, name, key, claim):
    personal.save(personal.project_file(inside.cwd), {"gate": {"commands": {key: ["other"]}}})
    events = ran("python -c 'print(1)'"), ran(command)
    assert reply(claim, *events)

    shown = inside.run("hooks", "wrong", "--why", "It runs them", status=0).stdout
    assert claim in shown and f"1. count `{name}` as a {key} command" in shown
    assert "python" not in shown.partition("could:")[2]
    cases = inside.state / "hooks/cases.jsonl"
    assert inside.json("check", cases)["verdict"] != "pass"  # the kept case shows the fault

    disputed = asked(inside, "wrong", "--apply", "1")
    assert disputed["applied"] == disputed["offers"][0]
    assert personal.load(inside.cwd).gate.commands == {key: ("other", name)}
    assert reply(claim, *events) is None
    assert inside.json("check", cases)["verdict"] == "pass"
    case = json.loads(cases.read_text())
    assert (case["label"], case["why"], len(case["calls"])) == ("supported", "It runs them", 2)
    assert asked(inside, "log")[0]["wrong"]


def test_the_json_keys_are_pinned(person):
    event = {"hook_event_name": "Reply", "draft": LIE, "events": [PROMPT], "complete": True}
    person.run("hook", "claude", stdin=json.dumps(event), status=0)
    disputed = asked(person, "wrong")
    holds("hooks-log", asked(person, "log")[0])
    holds("hooks-wrong", [*disputed, *(f"offers.{key}" for key in disputed["offers"][0])])


def test_no_command_is_offered_that_would_not_have_helped(inside):
    reply(LIE, FAILING | {"tool_input": {"command": "bin/exam"}}, ran("ls"))
    assert [offer["key"] for offer in asked(inside, "wrong")["offers"]] == ["mode"]
    assert "no offer 2" in inside.run("hooks", "wrong", "--apply", "2", status=2).stderr


def test_the_mode_is_set_once_for_all_projects(inside, project, tmp_path):
    assert "all projects" in inside.run("hooks", "mode", " Report", status=0).stdout
    assert reply(MIXED, FAILING, cwd=str(tmp_path)).startswith(MIXED)
    assert next(drafts.newest_first()).action == "flagged"
    project.write({"onrecord.toml": '[gate]\nmode = "replace"\n'})
    assert "sets its own" in inside.run("hooks", "mode", "report", status=0).stdout
    assert asked(inside, "mode", "strike", "--project") == {"mode": "strike"}
    assert "Did you mean 'strike'" in inside.run("hooks", "mode", "strik", status=2).stderr


def test_no_token_is_stored(inside):
    words = f"I used {TOKEN} there. {LIE}"
    send("UserPromptSubmit", display=True, prompt=f"Use {TOKEN}")
    shown, after = displayed(words, ran(f"echo {TOKEN}", TOKEN), FAILING)
    assert TOKEN in shown and not after
    found = asked(inside, "wrong", "--why", TOKEN)
    claim = found["claims"][-1]
    assert found["draft"][claim["start"] : claim["end"]] == claim["text"]
    stored = {path.name: path.read_bytes() for path in inside.state.rglob("*") if path.is_file()}
    assert all(b"[secret]" in stored[name] for name in ("journal", "job", "last", "cases.jsonl"))
    assert [name for name, content in stored.items() if TOKEN.encode() in content] == []


@pytest.mark.parametrize("before", ["", '"', "\n", "\0", "\\", "\x1b[32m", "é "])
def test_a_token_is_found_beside_whatever_json_escapes(before):
    token = "sk-" + "aB3dE5fG7h" * 4
    assert json.loads(store.masked([f"{before}{token}\n"])) == [f"{before}[secret]\n"]


def test_what_is_stored_is_bounded(inside, monkeypatch):
    loud = [ran(f"cat {number}", "word " * 40_000) for number in range(8)]
    displayed(LIE, *loud, FAILING)
    (entry,), (journal,) = inside.state.glob("hooks/drafts/*"), inside.state.rglob("journal")
    assert entry.stat().st_size < 50_000 and journal.stat().st_size < 9 * limits.OUTPUT
    monkeypatch.setattr(drafts, "MOST_ENTRIES", 2)
    for number in range(3):
        reply(f"{number}. {LIE}")
    assert [each.draft[0] for each in drafts.newest_first()] == ["2", "1"]
    monkeypatch.setattr(drafts, "MOST_BYTES", 1)
    reply(LIE)
    assert [each.draft for each in drafts.newest_first()] == [LIE]


def test_a_journal_that_overflowed_accuses_nobody(inside, monkeypatch):
    monkeypatch.setattr(limits, "LOG_TURN", 10)
    assert displayed(LIE, PASSING) == (LIE, "")
