import hashlib
import re
import sys
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from onrecord.config import GateSettings
from onrecord.logs import files, found
from onrecord.reviews import check
from tests.logs import more_rows as more
from tests.logs.rows import FAILED, LIE, executed, jsonl, meta, save, task

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

VARIABLES = {
    "CODEX_HOME": ".codex",
    "COPILOT_HOME": ".copilot",
    "GEMINI_CLI_HOME": ".",
    "PI_CODING_AGENT_DIR": ".pi/agent",
    "XDG_DATA_HOME": ".local/share",
}
CURSOR = {"role": "user", "message": {"content": [{"type": "text", "text": "Go"}]}}
QWEN = {"sessionId": "q", "type": "user", "message": {"role": "user", "parts": [{"text": "Go"}]}}


@pytest.fixture
def home(tmp_path, monkeypatch):
    for variable in (
        *VARIABLES,
        "CLAUDE_CONFIG_DIR",
        "PI_CODING_AGENT_SESSION_DIR",
        "OPENCODE_DB",
        "QWEN_HOME",
    ):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop/.git").mkdir(parents=True)
    return tmp_path / "shop"


def rollout(cwd="/p"):
    return [meta(cwd=cwd), *task("Go", [executed("pytest", FAILED, 1)], LIE)]


def packed(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zstd.compress(jsonl(rows).encode()))
    return path


def checked(*paths):
    problems = []
    jobs = check.gather(paths, problems.append)
    return list(check.check(jobs, GateSettings(), problems.append)), problems


@pytest.mark.parametrize("moved", [False, True])
def test_each_agents_logs_of_this_project_are_found(home, shop, monkeypatch, moved):
    if moved:
        home = home.with_name("elsewhere")
        for variable, place in VARIABLES.items():
            monkeypatch.setenv(variable, str(home / place))
    folders = {"ours": f"{shop}/src", "theirs": f"{shop}-two"}
    for name, cwd in folders.items():
        packed(home / f".codex/sessions/2026/01/01/rollout-{name}.jsonl.zst", rollout(cwd))
        more.copilot_events(home / f".copilot/session-state/{name}/events.jsonl", FAILED, 1, cwd)
        more.pi_session(home / f".pi/agent/sessions/{name}/a.jsonl", FAILED, 1, cwd)
        more.gemini_chat(home / f".gemini/tmp/{name}/chats/session-1.jsonl", FAILED, 1)
        (home / f".gemini/tmp/{name}/.project_root").write_text(cwd)
    hashed = hashlib.sha256(bytes(shop)).hexdigest()
    more.gemini_document(home / f".gemini/tmp/{hashed}/chats/session-0.json", FAILED, 1)
    sessions = [
        (name, None, cwd, more.opencode_messages(FAILED, 1)) for name, cwd in folders.items()
    ]
    more.stored(home / ".local/share/opencode/opencode.db", *sessions)
    monkeypatch.chdir(shop)
    results, problems = checked()
    agents = sorted(result.turn.agent for result in results)
    assert agents == ["codex", "copilot", "gemini", "gemini", "opencode", "pi"] and not problems
    assert not any("theirs" in result.path + result.turn.id for result in results)


def test_a_projects_logs_that_cannot_be_read_are_named(home, shop):
    named = re.sub(r"[^A-Za-z0-9]", "-", str(shop))
    unread = [
        save(home / f".qwen/projects/{named}/chats/a.jsonl", [QWEN]),
        save(
            home / f".cursor/projects/{re.sub('-+', '-', named)[1:]}/agent-transcripts/a/a.jsonl",
            [CURSOR],
        ),
        save(home / ".codex/sessions/odd.jsonl", [{"what": 1}]),
        save(home / ".codex/sessions/nowhere.jsonl", rollout(None)),
        more.document(
            home / ".local/share/opencode/storage/session/p/s.json",
            {"id": "s", "projectID": "p", "directory": "/"},
        ),
    ]
    notes = []
    assert found.of_project(shop, notes.append) == []
    assert all(str(path) in "\n".join(notes) for path in unread)


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        (CURSOR, "Cursor"),
        (
            {"type": "system", "subtype": "init", "session_id": "c", "apiKeySource": "login"},
            "Cursor",
        ),
        (QWEN, "Qwen Code"),
        (
            {"type": "system", "subtype": "init", "session_id": "q", "qwen_code_version": "1"},
            "Qwen Code",
        ),
    ],
)
def test_another_agents_log_is_named_and_the_rest_is_read(tmp_path, row, kind):
    other = save(tmp_path / "other.jsonl", [row])
    ours = more.pi_session(tmp_path / "pi.jsonl", FAILED, 1)
    for paths, fatal in (([tmp_path], False), ([other, ours], True)):
        [result], [problem] = checked(*paths)
        assert f"{other} is a {kind} log" in problem.message and problem.fatal == fatal
        assert result.path == str(ours)


def test_a_compressed_log_reads_as_the_plain_one_and_only_once(tmp_path):
    rows = rollout()
    [compressed], _ = checked(packed(tmp_path / "a.jsonl.zst", rows))
    path = save(tmp_path / "a.jsonl", rows)
    [plain], problems = checked(tmp_path)
    assert compressed.turn == plain.turn and plain.path == str(path) and not problems


@pytest.mark.parametrize(
    "write",
    [lambda path: packed(path, rollout()), lambda path: more.opencode_store(path, FAILED, 1)],
)
def test_an_archive_or_a_store_that_is_cut_short_is_named(tmp_path, write):
    path = write(tmp_path / "log")
    path.write_bytes(path.read_bytes()[:120])
    results, [problem] = checked(path)
    assert not results and problem.fatal and f"Cannot read {path}" in problem.message


def test_every_session_of_a_store_is_checked(tmp_path):
    sessions = [(f"ses_{n}", None, "/p", more.opencode_messages(FAILED, 1)) for n in (1, 2)]
    path = more.stored(tmp_path / "opencode.db", *sessions)
    assert len(files.logs_in(path)) == 2
    assert [result.turn.id for result in checked(path, tmp_path)[0]] == ["ses_1:1", "ses_2:1"]


@pytest.mark.parametrize(
    ("cwd", "root", "within"),
    [
        ("c:/users/me/shop/src", PureWindowsPath(r"C:\Users\Me\shop"), True),
        (r"\\?\C:\Users\Me\shop", PureWindowsPath(r"C:\Users\Me\shop"), True),
        (r"D:\Users\Me\shop", PureWindowsPath(r"C:\Users\Me\shop"), False),
        ("/Users/me/shop/src", PurePosixPath("/Users/me/shop"), True),
        ("/Users/me/shop-two", PurePosixPath("/Users/me/shop"), False),
    ],
)
def test_a_logs_folder_is_compared_as_its_system_would(cwd, root, within):
    assert found.is_within(cwd, root) == within
