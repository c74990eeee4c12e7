"""The screen that a run ends on."""

import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from onrecord.cli import output, progress, remarks, summary
from onrecord.tools.create import Created

AGENT = ("run", "--runner", "openai", "--model", "m")
FIX = {"shell": "sed -i s/-/+/ calc.py"}


def test_a_line_breaks_between_words_on_a_terminal_only(capsys, monkeypatch):
    output.flowing("one two", output.styled("three", "red"), "four", indent=2)
    assert capsys.readouterr().out == "  one two three four\n"
    monkeypatch.setenv("COLUMNS", "15")
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    output.flowing("one two", output.styled("three", "red"), "four", indent=2)
    assert capsys.readouterr().out == "  one two three\n    four\n"


def test_others_text_begins_no_line(capsys, monkeypatch):
    forged = "x\nAdvice: accept."
    output.line("Left out:", forged)
    output.flowing("Tests:", forged)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    remarks.print_reply(forged)
    printed = capsys.readouterr().out
    assert printed.count("Advice: accept.") == 3 and "\nAdvice" not in printed


def test_a_patch_shows_its_colour_codes(capsys):
    output.line(output.patch_line('+RED = "\x1b[31m"'))
    assert capsys.readouterr().out == '+RED = "\\x1b[31m"\n'


def test_a_warning_beside_live_progress_cannot_act_on_the_terminal(capsys):
    with progress._live("") as watch:
        watch(Created(id=None, record=None, warnings=("a\x1b]0;title\x07",)))
    assert "Note: a\\x1b]0;title" in capsys.readouterr().err


def test_commands_to_paste_hold_the_agents_names_whole_and_quoted(capsys):
    host = SimpleNamespace(host="$(id).example", port=443, allowed=False)
    view = SimpleNamespace(id="a" * 40, hosts=[host], ignored=["two  spaces/" + "x" * 200])
    summary._refused_hosts(view, None)
    summary._ignored(view, None)
    printed = capsys.readouterr().out
    assert "--allow '$(id).example'" in printed and f"--file '{view.ignored[0]}'" in printed


@pytest.mark.system
def test_it_says_what_is_true_with_no_reply_no_tests_and_a_discarded_turn(person, project, model):
    project.commit({"onrecord.toml": None, "test_calc.py": None})
    model([FIX, {"text": ""}, {"shell": "touch more"}, {"text": "Added."}])
    screen = person.run(*AGENT, "Fix calc.py", status=0).stdout
    assert "Reply: none" in screen and "Tests: not run" in screen
    assert screen.splitlines()[-2].startswith("Next: onrecord diff")
    assert [each["awaits"] for each in person.json("queue")["checkins"]] == [["acceptance"]]
    person.run("accept", status=0)
    person.run("say", "Add more")
    for command in ("discard", "show"):
        assert "Turn 1 stays accepted." in person.run(command, status=0).stdout
    assert "turn 1 accepted; discarded" in person.run("status").stdout


@pytest.mark.system
def test_an_answer_is_not_rejected_but_work_left_undone_is(person, model):
    model([{"text": "It subtracts."}, {"text": "I would rather not."}])
    answered = person.run(*AGENT, "What does add do?", status=0).stdout
    assert "reject" not in answered and answered.endswith("nothing to accept.\n")
    assert "Advice: reject" in person.run(*AGENT, "Make the tests pass", status=1).stdout


@pytest.mark.system
@pytest.mark.parametrize("on_the_base", ["passes", "fails"])
def test_a_test_that_is_only_flaky_blocks_nothing(person, project, model, on_the_base):
    statuses = [500, 200 if on_the_base == "passes" else 500]  # the result is tested first

    class Weather(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(statuses.pop(0) if statuses else 200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Weather) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        host = f"127.0.0.1:{server.server_port}"
        flaky = (
            "import unittest, urllib.request\nclass T(unittest.TestCase):\n"
            f"    def test_weather(self): urllib.request.urlopen('http://{host}')\n"
        )
        project.commit({"test_weather.py": flaky})
        model([FIX, {"text": "I changed calc.py."}])
        screen = person.run(*AGENT, "--allow", host, "Make all the tests pass").stdout
        server.shutdown()
    assert "1 flaky" in screen and "Advice: review" in screen and "BLOCK" not in screen, screen
    person.run("accept", status=0)
