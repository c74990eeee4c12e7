import pytest

from onrecord import limits, text
from onrecord.turn import Source, State
from tests.agents.helpers import Tools, boxes, ends, kill_when

pytestmark = pytest.mark.system


def test_a_command_gives_one_observed_receipt(talk, project):
    session = talk("command")
    answer = session.ask("[[ -f calc.py ]] && echo found")
    (receipt,) = answer.receipts
    assert (receipt.source, receipt.exit_code, receipt.output) == (Source.OBSERVED, 0, "found\n")
    assert (answer.draft, answer.error, receipt.cwd) == ("", None, str(project.root))

    answer = session.ask("echo no >&2; exit 3")
    assert "status 3" in answer.error and answer.receipts[0].output == "no\n" and session.alive


def test_output_is_shown_as_it_comes_and_kept_after_a_kill(talk):
    session, shown = talk("command"), []
    kill_when(session, lambda: any(one.output for one in shown))
    answer = session.ask("echo begun; sleep 600", shown.append)
    assert (
        ends(answer) == [("echo begun; sleep 600", State.KILLED, None)]
        and answer.receipts[0].output == "begun\n"
    )
    assert "stopped" in answer.error and not boxes()


def test_long_commands_and_long_output(talk):
    (receipt,) = talk("command").ask(f": {'x' * 300_000}; seq 200000").receipts
    assert receipt.exit_code == 0 and len(receipt.output) <= limits.OUTPUT
    assert (
        receipt.output.startswith("1\n")
        and text.CUT in receipt.output
        and receipt.output.endswith("200000\n")
    )


def test_a_command_that_cannot_be_started_is_an_error(talk):
    assert "NUL" in talk("command").ask("echo \0").error


def test_the_tools_are_at_the_address_in_its_environment(talk, project):
    call = b'{"id": 1, "method": "tools/call", "params": {"name": "ping", "arguments": {}}}'
    client = f"import os, urllib.request as web\nprint(web.urlopen(os.environ['ONRECORD_TOOLS_URL'], {call!r}).read())"
    project.write({"client.py": client})
    assert "pong" in talk("command", tools=Tools()).ask("python3 client.py").receipts[0].output
    assert "KeyError" in talk("command").ask("python3 client.py").receipts[0].output
