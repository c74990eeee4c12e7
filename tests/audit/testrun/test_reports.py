"""Reports as a crash, a newer runner or a hostile test may leave them."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from onrecord import limits
from onrecord.audit.testrun import probing, reports
from onrecord.audit.testrun.reports import cargo, events, go, jest, junit, tap


@given(
    st.lists(
        st.sampled_from(
            [
                '{"event":"failed","name":"\\ud800"}',
                '{"Action":"fail"}',
                '{"Action":"run","Test":"T"}',
                '{"testResults":[{"name":"","status":"failed"}]}',
                "error: could not compile",
                "   Doc-tests a",
                "test a ... ok",
                "failures:",
                "<testcase>",
                "[" * 2000,
            ]
        )
        | st.text(max_size=20),
        max_size=5,
    )
)
def test_no_content_makes_a_reader_raise(lines):
    for reader in (cargo, events, go, jest, junit):
        report = reader.read("\n".join(lines), "/project")
        assert all(name.encode() is not None for name in (report.cases if report else ()))


def read(folder, mask=str, exit_code=1):
    return probing.read("t", probing.CommandEnd(exit_code=exit_code, output=""), folder, "/p", mask)


def write_events(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in (*rows, {"event": "ended"})))


def test_only_plain_files_within_the_limit_are_read(tmp_path, monkeypatch):
    os.mkfifo(tmp_path / "pipe.events")
    write_events(tmp_path / "a.events", {"event": "passed", "name": "a"})
    assert list(read(tmp_path).cases) == ["a"]
    monkeypatch.setattr(limits, "TEST_REPORTS", 10)
    assert read(tmp_path).report is None


def test_a_run_that_is_killed_names_the_test_that_it_was_running(tmp_path):
    (tmp_path / "a.events").write_text('{"event": "started", "name": "hangs"}\n{"eve')
    run = read(tmp_path, exit_code=None).run
    assert run.result == "error" and "It was running hangs." in run.output


def test_a_secret_is_masked_in_names_and_causes(tmp_path):
    write_events(tmp_path / "a.events", {"event": "failed", "name": "t[hush]", "cause": "hush"})
    results = read(tmp_path, lambda words: words.replace("hush", "*"))
    assert results.failing == ["t[*]"] and results.cause("t[*]") == "*"


@pytest.mark.parametrize(("command_passed", "state"), [(True, "flaky"), (False, "failed")])
def test_a_test_that_a_command_runs_twice(command_passed, state):
    both = [events.read(json.dumps({"event": it, "name": "a"}), "") for it in ("failed", "passed")]
    assert reports.combine(both, command_passed=command_passed).cases["a"].state == state


def test_a_build_failure_as_newer_go_reports_it():
    rows = [
        {"ImportPath": "m [m.test]", "Action": "build-output", "Output": "# m\n"},
        {"ImportPath": "m [m.test]", "Action": "build-output", "Output": "a.go:1: undefined: x\n"},
        {"ImportPath": "m [m.test]", "Action": "build-fail"},
        {"Action": "fail", "Package": "m", "FailedBuild": "m [m.test]"},
    ]
    assert go.read("\n".join(map(json.dumps, rows)), "").unloaded == {"m": "a.go:1: undefined: x\n"}


def test_cargo_doc_tests_keep_their_names_and_printed_lines_are_no_results():
    printed = (
        "   Doc-tests calc\nrunning 1 test\ntest src/lib.rs - add (line 3) ... FAILED\n"
        "failures:\n---- src/lib.rs - add (line 3) stdout ----\ntest forged ... ok\n"
        "test result: FAILED.\n"
    )
    assert list(cargo.read(printed, "").cases) == ["calc::doc::src/lib.rs - add"]


@pytest.mark.parametrize("output", ["ok 1 a\n", "1..2\nok 1 a\n", "1..2\nok 1 a\nok 2 a\n"])
def test_tap_that_is_cut_short_or_ambiguous_names_nothing(output):
    assert tap.read(output) is None


def test_junit_expands_no_entity():
    assert junit.read('<!DOCTYPE a [<!ENTITY e "x">]><a><testcase name="&e;"/></a>', "") is None
