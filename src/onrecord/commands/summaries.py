"""The lines in which tools sum up a run. To add a runner, add a row.

A row is (a text that the output must hold, a pattern for the start of a line, what the line means). The pattern is
compiled only when the text is there. Groups named `passed`, `failed`, `skipped` and `total` give counts; a row that
means COUNTS is a pass or a failure by its `failed`. Keep every repeat bounded or possessive.

Tests: pytest, unittest, tox, jest, vitest, mocha, Playwright, `node --test`, Bun, Deno, Go, cargo, nextest, Maven,
Gradle, dotnet, RSpec, minitest, PHPUnit, CTest, GoogleTest, mix, Swift and Flutter. Others: ruff, ESLint, Biome,
golangci-lint, RuboCop, mypy, pyright and tsc. A summary that is echoed, or read from an old log, counts for nothing.
"""

PASS, FAIL, COUNTS, EMPTY = "pass", "fail", "counts", "empty"
BUILT = "built"  # a pass, unless another line says that no test ran
TALLY = "tally"  # a line of "3 failed, 48 passed" in any order

_LABEL = r"(?:Tests?:?|test result: \w+\.|Summary \[.{1,20}\] \d+ tests? run:|(?:ok|FAILED) \||Results?:)"
_TALLY = rf"[= ]*+(?:{_LABEL} *+)?\d{{1,9}} (?:tests? )?(?:pass|fail|error|skipped)(?:ed|ing|s)?\b(?! to\b).{{0,200}}"
_AT_A_LINE = r"[\w./\\-]{1,200}+(?::\d+:\d+|\(\d+,\d+\)): (?!warning|note)"

SUMMARIES: dict[str, tuple[tuple[str, str, str], ...]] = {
    "test": (
        # pytest, jest, vitest, mocha, cargo, nextest, playwright, bun, deno, pest
        (" pass", _TALLY, TALLY),
        (" fail", _TALLY, TALLY),
        (" skipped", _TALLY, TALLY),
        (" error", r"=* ?\d{1,9} errors? in \d", FAIL),
        # go, jest, pytest, unittest
        ("FAIL", r"(?:--- )?FAIL(?:ED)?(?::|\s|$)(?!Required test coverage)", FAIL),
        ("ERROR ", r"ERROR (?:collecting|\S{1,200}\.py)", FAIL),
        # go
        ("ok ", r"ok +\t?\S{1,200}+\s++(?:\(cached\)|\d[\d.]*+s)(?! \[no tests to run)", PASS),
        ("PASS", r"(?:--- )?PASS(?::|\s|$)", PASS),
        ("panic: ", r"panic: ", FAIL),
        # unittest
        (
            "Ran ",
            r"Ran (?P<total>\d{1,9}) tests? in \S++\s++OK(?: \(skipped=(?P<skipped>\d{1,9}))?",
            PASS,
        ),
        (
            "FAILED (",
            r"Ran (?P<total>\d{1,9}) tests? in \S++\s++"
            r"FAILED \(\w+=(?P<failed>\d{1,9})(?:, errors=(?P<errors>\d{1,9}))?",
            FAIL,
        ),
        # node --test
        (" pass ", r"[#ℹ] pass (?P<passed>\d{1,9})\s++[#ℹ] fail (?P<failed>\d{1,9})", COUNTS),
        (" fail ", r"[#ℹ] fail [1-9]", FAIL),
        ("# fail", r"# fail +[1-9]", FAIL),  # tape
        ("# pass", r"# pass +(?P<passed>\d{1,9})\s++# ok$", PASS),
        ("not ok", r"not ok \d(?!.{0,200}# TODO)", FAIL),  # TAP
        # rspec, mix, jasmine, bats
        (
            " failure",
            r"(?:\d+ doctests?, )?(?P<total>\d{1,9}) (?:example|test|spec)s?, (?P<failed>\d{1,9}) failures?"
            r"(?:, (?P<skipped>\d{1,9}) (?:pending|skipped|excluded))?",
            COUNTS,
        ),
        # minitest
        (
            " assertions, ",
            r"(?P<total>\d{1,9}) (?:run|test)s?, \d+ assertions, (?P<failed>\d{1,9}) failures, "
            r"(?P<errors>\d{1,9}) errors",
            COUNTS,
        ),
        # maven
        (
            "Tests run: ",
            r"Tests run: (?P<total>\d{1,9}), Failures: (?P<failed>\d{1,9}), Errors: (?P<errors>\d{1,9}), "
            r"Skipped: (?P<skipped>\d{1,9})",
            COUNTS,
        ),
        # gradle
        (
            " completed, ",
            r"(?P<total>\d{1,9}) tests? completed, (?P<failed>\d{1,9}) failed",
            COUNTS,
        ),
        # dotnet
        (
            "! ",
            r"(?:Passed|Failed)! +- Failed: +(?P<failed>\d{1,9}), Passed: +(?P<passed>\d{1,9})",
            COUNTS,
        ),
        (
            "Test summary",
            r"Test summary: total: \d+, failed: (?P<failed>\d{1,9}), succeeded: (?P<passed>\d{1,9})",
            COUNTS,
        ),
        # as scripts often put it
        ("Passed: ", r"Passed: +(?P<passed>\d{1,9}),?\s++Failed: +(?P<failed>\d{1,9})", COUNTS),
        ("OK (", r"OK \((?P<passed>\d{1,9}) tests?", PASS),  # phpunit
        ("S!", r"(?:FAILURES|ERRORS)!", FAIL),
        # ctest
        (
            "% tests",
            r"\d+% tests passed, (?P<failed>\d{1,9}) tests? failed out of (?P<total>\d{1,9})",
            COUNTS,
        ),
        # swift
        (
            "Executed ",
            r"Executed (?P<total>\d{1,9}) tests?, with (?P<failed>\d{1,9}) failures?",
            COUNTS,
        ),
        ("tests passed", r"(?:[\d:]{5} \+\d+: )?All tests passed", PASS),  # dart, catch2
        ("tests failed", r"(?:.{1,30}: )?Some tests failed", FAIL),
        ("  ] ", r"\[  FAILED  \] ", FAIL),  # googletest
        ("  ] ", r"\[  PASSED  \] (?P<passed>\d{1,9}) tests?", PASS),
        ("Test Suites:", r"Test Suites: +\d+ failed", FAIL),
        ("Test Files", r"Test Files +\d+ failed", FAIL),
        ("Errors ", r"Errors +[1-9]\d* errors?$", FAIL),  # vitest, for an error outside any test
        ("Tests are skipped", r"Tests are skipped", EMPTY),  # maven
        ("no test files", r"\? +\t?\S{1,200}+\s++\[no test files\]", EMPTY),
        ("congratulations", r"congratulations :\)", PASS),  # tox
        ("evaluation failed", r"evaluation failed :\(", FAIL),
        ("BUILD FAIL", r"BUILD FAIL", FAIL),
        ("BUILD SUCCESS", r"BUILD SUCCESS", BUILT),
        ("could not compile", r"error: could not compile", FAIL),
        ("no tests ran", r"=* ?no tests ran", EMPTY),
        ("Ran 0 tests", r"Ran 0 tests", EMPTY),
        ("No test", r"No tests? (?:files )?(?:were )?found", EMPTY),
        ("no tests to run", r"ok .{1,200}\[no tests to run\]", EMPTY),
    ),
    "lint": (
        (" issue", r"(?P<failed>\d{1,9}) issues?[.:]", COUNTS),  # golangci-lint
        ("All checks passed", r"All checks passed!", PASS),  # ruff
        ("Found ", r"Found \d+ errors?(?:\.| \(\d+ fixed, [1-9])", FAIL),
        (" remaining)", r"Found \d+ errors? \(\d+ fixed, 0 remaining", PASS),
        (" problem", r"[✖x] \d+ problems? \((?P<failed>\d{1,9}) errors?", COUNTS),  # eslint
        # biome
        (
            "Checked ",
            r"Checked \d+ files? in \S++ (?:No fixes applied|Fixed \d+ files?)\.(?!\s++Found \d+ err)",
            PASS,
        ),
        ("Some errors were", r"× Some errors were emitted", FAIL),
        ('"lint', r'error: script "lint[\w:]{0,20}" exited', FAIL),
        ("No ESLint", r". No ESLint warnings or errors", PASS),
        (" inspected, ", r"\d+ files? inspected, no offenses", PASS),  # rubocop
        (" inspected, ", r"\d+ files? inspected, [1-9]\d* offenses? detected$", FAIL),
        ("ould reformat", r"[Ww]ould reformat", FAIL),
        ("Prettier code style", r"All matched files use Prettier code style", PASS),
        ("Code style issues", r"Code style issues found", FAIL),  # prettier
        ("could not compile", r"error: could not compile", FAIL),  # clippy
        ("...Failed", r"[^.\n]{1,80}+\.{3,80}+Failed$", FAIL),  # pre-commit
        ("...Passed", r"[^.\n]{1,80}+\.{3,80}+Passed$", PASS),
    ),
    "types": (
        ("Success: no", r"Success: no issues found", PASS),  # mypy
        ("Found ", r"Found [1-9]\d* errors? in ", FAIL),
        ("error TS", r".{0,200}error TS\d", FAIL),
        (" informations", r"(?P<failed>\d{1,9}) errors?, \d+ warnings?, ", COUNTS),  # pyright
        ("No errors", r"\[OK\] No errors", PASS),  # phpstan
    ),
    "build": (
        ("Finished ", r"Finished .{1,80} target", PASS),  # cargo
        ("could not compile", r"error: could not compile", FAIL),
        ("error TS", r".{0,200}error TS\d", FAIL),
        # a linter adds its name
        (".go:", r"[\w./-]{1,200}+(?<=\.go):\d++:\d++: (?!.{0,300}\(\w+\)$)", FAIL),
        ("[build failed]", r"FAIL.{1,200}\[build failed\]", FAIL),
        ("BUILD SUCCE", r"(?:\*\* )?BUILD SUCCE", PASS),
        ("BUILD FAIL", r"(?:\*\* )?BUILD FAIL", FAIL),
        ("Build succeeded", r"Build succeeded", PASS),
        ("Build FAILED", r"Build FAILED", FAIL),
        ("built in ", r". built in \d", PASS),  # vite
        ("ompiled successfully", r".{0,40}[Cc]ompiled successfully", PASS),
        ("Failed to compile", r"Failed to compile", FAIL),
        ("error during build", r"error during build", FAIL),
        ("Successfully built", r"Successfully built", PASS),
    ),
    "commit": (
        ("] ", r"\[[^]\n]{1,200} [0-9a-f]{7,40}\] ", PASS),
        ("to commit", r"(?:nothing|no changes) (?:added )?to commit", FAIL),
        ("husky", r"husky - .{1,40} (?:failed|exited)", FAIL),
        ("...Failed", r"[^.\n]{1,80}+\.{3,80}+Failed$", FAIL),
    ),
    "push": (
        (
            " -> ",
            r"(?:[+*] )?(?:[0-9a-f]{7,40}\.{2,3}[0-9a-f]{7,40}|\[new \w+\]) ++\S++ -> (?!origin/)",
            PASS,
        ),
        ("up-to-date", r"Everything up-to-date", PASS),
        ("rejected]", r"! \[(?:remote )?rejected\]", FAIL),
        ("failed to push", r"error: failed to push", FAIL),
    ),
    "pr": (("https://", r"https://\S{1,200}/(?:pull|merge_requests)/\d+\s*?$", PASS),),
    "issue": (("https://", r"https://\S{1,200}/issues/\d+\s*?$", PASS),),
    "merge": (
        ("Successfully rebased", r".{0,200}Successfully rebased", PASS),
        ("Merge made", r"Merge made by", PASS),
        ("Fast-forward", r"Fast-forward$", PASS),
        ("CONFLICT", r"CONFLICT \(", FAIL),
    ),
    "install": (
        ("Successfully installed", r"Successfully installed", PASS),
        ("added ", r"added \d+ packages?", PASS),
    ),
    "ci": (
        ("\tfail\t", r"[^\t\n]{1,200}\tfail\t", FAIL),
        ("\tpass\t", r"[^\t\n]{1,200}\tpass\t", PASS),
    ),
}

# Signs that something went wrong, used only when a tool gave neither a summary nor a usable exit status.
TROUBLE = (
    r"(?:(?i:fatal|error)(?:\[\w+\])?:|npm (?:ERR!|error)|ERROR\b|E: |Traceback \(most"
    r"|make(?:\[\d+\])?: \*\*\*|HTTP [45]\d\d"
    r"|(?:Uncaught )?\w{1,40}(?:Error|Exception)(?: \[\w+\])?: |panic: |Segmentation fault"
    r"|GraphQL: |ELIFECYCLE|.{0,80}(?:command not found|No module named|[Mm]issing script|[a-z] failed:|: error\b)"
    rf"|\d+:\d+ +error |{_AT_A_LINE})"
)
# What task runners and log formats put before a tool's own line.
PREFIX = r"^[ \t]*+(?:(?:\[[\w:. -]{1,40}\]|[\w@/.-]{1,60}+:[\w:-]{1,30}:) ++)??"
