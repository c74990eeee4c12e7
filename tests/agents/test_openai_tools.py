import pytest

from onrecord.turn import State
from tests.agents.helpers import PING, Tools, bodies, ends, sent

pytestmark = pytest.mark.system


def test_files_are_written_and_edited_byte_for_byte(talk, model, project):
    project.write({"old.txt": b"caf\xe9\r\none\r\ntwo\r\n", "AGENTS.md": "Use tabs."})
    steps = [
        {"write": "new/-a b.txt", "content": "é\n"},
        {"edit": "old.txt", "old": "one\ntwo", "new": "1\n2"},
    ]
    server = model(steps)
    assert [one.ok for one in talk("openai").ask("go").receipts] == [True, True]
    assert (
        project.read("new/-a b.txt") == "é\n"
        and (project.root / "old.txt").read_bytes() == b"caf\xe9\r\n1\r\n2\r\n"
    )
    assert "Use tabs." in sent(server)


def test_an_edit_that_is_not_exact_changes_nothing(talk, model, project):
    before = project.read("calc.py")
    model(
        [
            {"edit": path, "old": old, "new": "x"}
            for path, old in (("calc.py", "a"), ("calc.py", "zz"), ("no", "a"))
        ]
    )
    assert [one.ok for one in talk("openai").ask("go").receipts] == [False] * 3
    assert project.read("calc.py") == before


def test_a_link_does_not_lead_out_of_the_box(talk, model, project, tmp_path):
    (outside := tmp_path / "outside.txt").write_text("private")
    (project.root / "link").symlink_to(outside)
    server = model([{"read": "link"}, {"write": "link", "content": "changed"}])
    talk("openai").ask("go")
    assert outside.read_text() == "private" and "private" not in sent(server)


def test_a_long_file_is_read_in_parts(talk, model, project):
    project.write({"long.txt": "".join(f"line {number}\n" for number in range(1, 5001))})
    model(
        [{"read": "long.txt"}, {"read": "long.txt", "input": {"line": "5000"}}, {"read": "calc.py"}]
    )
    first, last, whole = talk("openai").ask("go").receipts
    *_, shown, hint = first.output.splitlines()
    assert hint.endswith(f"from line {int(shown.split()[1]) + 1}.") and last.output == "line 5000\n"
    assert (first.partial, last.partial, whole.partial) == (True, True, False)


def test_a_command_past_its_timeout_is_killed_and_the_turn_goes_on(talk, model):
    server = model(
        [{"shell": "sleep 600", "input": {"timeout": 0.1}}, {"tool": "shell"}, {"text": "Done."}]
    )
    answer = talk("openai").ask("go")
    assert (
        ends(answer) == [("sleep 600", State.KILLED, None), (None, State.DENIED, None)]
        and answer.draft == "Done."
    )
    assert "`command`" in bodies(server)[-1]["messages"][-1]["content"]


def test_a_served_tool_does_not_hide_one_of_ours(talk, model):
    model([{"mcp": "read"}, {"read": "calc.py"}])
    served, own = talk("openai", tools=Tools(PING | {"name": "read"})).ask("go").receipts
    assert served.output == "pong" and "def add" in own.output
