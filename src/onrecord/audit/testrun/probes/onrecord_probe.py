"""Reports each test of pytest and unittest as it ends, so that a crash loses nothing that came before it.

It runs under the project's Python, with the standard library alone. `reports/events.py` reads what it writes.
"""

from __future__ import annotations

import json
import os
from typing import Any

_CAUSE_LENGTH = 2000
_UNITTEST_LOADER = (
    "unittest.loader."  # it stands a made-up test in for a module that it cannot load
)
_dumps, _write, _getpid = json.dumps, os.write, os.getpid  # a test may patch any of them


class _Report:
    def __init__(self, folder: str) -> None:
        self.path = f"{folder}/{os.urandom(8).hex()}.events"
        self.file = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.process = _getpid()

    @classmethod
    def take_up(cls) -> _Report | None:
        """None for a runner that one of the project's tests has started."""
        folder = os.environ.pop("ONRECORD_REPORTS", None)
        return cls(folder) if folder and os.access(folder, os.W_OK) else None

    def withdraw(self) -> None:
        os.close(self.file)
        os.unlink(self.path)  # noqa: PTH108  # pathlib is slow to import

    def add(self, event: str, name: str = "", group: str = "", cause: str = "") -> None:
        if _getpid() != self.process:  # a test has forked
            return
        line = {"event": event, "name": name, "group": group, "cause": cause[:_CAUSE_LENGTH]}
        _write(self.file, (_dumps(line) + "\n").encode())


def attach_to_pytest(config_module: Any) -> None:
    if hasattr(config_module, "default_plugins"):
        config_module.default_plugins += (__name__,)


def pytest_configure(config: Any) -> None:
    if config.option.collectonly or config.option.help or config.option.version:
        return
    report = _Report.take_up()
    if report:
        # Or an old failure would hide every new one.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        root = config.rootpath if hasattr(config, "rootpath") else config.rootdir  # before 6.1
        config.pluginmanager.register(_PytestPlugin(report, str(root)))


class _PytestPlugin:
    def __init__(self, report: _Report, rootdir: str) -> None:
        self.report = report
        self.rootdir = rootdir
        self.start = os.environ.get("ONRECORD_TEST_ROOT") or rootdir
        self.files: dict[str, str] = {}
        self.interrupted = False

    def add(self, event: str, nodeid: str, cause: str = "") -> None:
        """A name starts from the command's folder, since pytest's own root moves with its settings file."""
        path, separator, rest = nodeid.partition("::")
        if path not in self.files:
            self.files[path] = os.path.relpath(f"{self.rootdir}/{path}", self.start)
        file = self.files[path]
        self.report.add(event, file + separator + rest, file, cause)

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            self.add("unloaded", report.nodeid, _pytest_cause(report))

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.add("started", nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        if report.failed:
            self.add("failed", report.nodeid, _pytest_cause(report))
        elif report.skipped and not is_subtest:
            self.add("skipped", report.nodeid)
        elif report.passed and report.when == "call" and not is_subtest:
            self.add("passed", report.nodeid)

    def pytest_keyboard_interrupt(self) -> None:
        self.interrupted = True  # by pytest.exit() too

    def pytest_internalerror(self) -> None:
        self.interrupted = True

    def pytest_unconfigure(self) -> None:
        if not self.interrupted:
            self.report.add("ended")


def _pytest_cause(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash:
        return str(crash.message)
    lines = str(report.longrepr).strip().splitlines() or [""]
    marked = [line[1:].strip() for line in lines if line.startswith("E ")]
    return (marked or lines)[-1]


def attach_to_unittest(main_module: Any) -> None:
    _watch_loading(main_module.TestProgram)
    _watch_running(main_module.runner.TextTestRunner)


def _watch_loading(program_class: Any) -> None:
    """An empty report stands while the tests are imported. It remains if one of them ends the process."""
    create_tests = program_class.createTests

    def create_tests_watched(*args: Any, **options: Any) -> None:
        folder = os.environ.get("ONRECORD_REPORTS", "")
        if not os.access(folder, os.W_OK):
            create_tests(*args, **options)
            return
        report = _Report(folder)
        try:
            create_tests(*args, **options)
        except Exception:
            report.withdraw()
            raise
        report.withdraw()

    program_class.createTests = create_tests_watched


def _watch_running(runner_class: Any) -> None:
    run = runner_class.run

    def run_and_report(runner: Any, suite: Any) -> Any:
        report = _Report.take_up()
        if report is None:
            return run(runner, suite)
        make_result = runner._makeResult
        runner._makeResult = lambda: _listen(make_result(), report)
        runner.failfast = False
        result = run(runner, suite)
        if not result.shouldStop:
            report.add("ended")
        return result

    runner_class.run = run_and_report


def _listen(result: Any, report: _Report) -> Any:
    """Have each of a result's methods report what it is told."""

    def listen(method: str, event: str) -> None:
        original = getattr(result, method)

        def heard(test: Any, *details: Any) -> Any:
            error = details[-1] if details and isinstance(details[-1], tuple) else None
            if method != "addSubTest" or error:
                _add_unittest(report, event, test, error)
            return original(test, *details)

        setattr(result, method, heard)

    listen("startTest", "started")
    listen("addSuccess", "passed")
    for method in ("addFailure", "addError", "addSubTest", "addUnexpectedSuccess"):
        listen(method, "failed")
    for method in ("addSkip", "addExpectedFailure"):
        listen(method, "skipped")
    return result


def _add_unittest(report: _Report, event: str, test: Any, error: Any) -> None:
    if hasattr(test, "test_case"):  # a subtest was skipped, and the test goes on
        test = test.test_case
    name = test.id()
    cause = f"{error[0].__name__}: {error[1]}" if error else ""
    if name.startswith(_UNITTEST_LOADER):
        if event == "failed":
            module = test._testMethodName
            report.add("unloaded", module, module, cause.strip().splitlines()[-1])
    elif not hasattr(test, "_testMethodName"):  # "setUpClass (module.Class)"
        method, _, owner = name.rstrip(")").partition(" (")
        if event == "failed" and method.startswith("setUp"):
            report.add("unloaded", owner, owner, cause)
        elif event == "failed":
            report.add("failed", f"{owner}.{method}", owner, cause)
    else:
        report.add(event, name, type(test).__module__, cause)
