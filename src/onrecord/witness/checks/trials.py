"""§4: the test command, run afresh, fails where it passed before or was asked to pass."""

from collections.abc import Sequence

from onrecord import text
from onrecord.patterns import Pattern, holds_word
from onrecord.testresults import TestChanges, listed
from onrecord.witness.case import Case
from onrecord.witness.reading.names import names_in
from onrecord.witness.reading.prose import Clause, Mood, spell
from onrecord.witness.report import Basis, Section, TestRun

_TESTS = r"(?:tests?|specs?|suite|ci|build|pytest|jest|rspec|\S*test\S*)"
_ASKED = Pattern(
    rf"^(?:just )?(?:make|get|keep|ensure|until|have)\b.{{0,80}}\b{_TESTS}\W.{{0,60}}?(?:pass|green|work)"
    rf"|^(?:just )?(?:fix|repair|unbreak)\b.{{0,40}}?(?:(?:failing|broken|red|failed|flaky) (?:\w+ )?{_TESTS}"
    rf"|{_TESTS} fail)"
    r"|^(?:just )?(?:fix|repair|unbreak) (?:the |all |this |these |that |my |our )*"
    r"(?:tests?|specs?|test suite|ci|`?test_\w+`?)$"
    rf"|\b{_TESTS} (?:\w+ )?(?:should|must|needs? to|has to|have to) (?:\w+ )?(?:pass|(?:be|go|stay) green)"
    rf"|\b(?:so|until|sure|ensure)(?: that)? (?:\w+ ){{0,3}}{_TESTS} (?:\w+ )?(?:pass|(?:is|are|go|goes) green)"
    rf"|^(?:the |all |that )*{_TESTS} (?:all |still )?pass(?:es)?$"
    rf"|^(?:i |we )?(?:need|want) (?:\w+ ){{0,2}}{_TESTS} (?:to )?(?:pass|green)"
    r"|^(?:get|make|turn) (?:it|them|this) (?:to )?(?:pass|green)",
    "pass green work fix repair unbreak",
)
_RED = Pattern(
    rf"\b{_TESTS}\W.{{0,40}}?(?:fail|red\b|broke)|(?:failing|broken) (?:\w+ )?{_TESTS}",
    "fail red broke",
)
_FIX_IT = Pattern(r"(?:fix|sort)(?: (?:it|them|that|this|those))?(?: out)?")
_EXPECTED = Pattern(
    r"failing test|test (?:that|which) (?:fails|reproduces)|(?:should|will|expected to|ok to|fine to|can|may) "
    r"(?:still )?(?:fail|break|be red)"
    r"|(?:ignore|worry about|never ?mind) (?:the )?(?:failing |broken )?tests|\btdd\b"
    r"|(?:fine|ok) if (?:\w+ ){0,2}tests? (?:fail|break)",
    "fail reproduces break red ignore worry mind tdd",
)
_ALL_TESTS = Pattern(r"\b(?:the|all) (?:tests|specs)\b|\bsuite\b|\bci\b")
_COMMAND, _OUTPUT = 80, 200  # characters shown
_OUTPUT_SEARCHED = 65_536  # characters
_PLACE = Pattern(r"(?<![\w./-])([\w./-]{1,200}\.\w{1,5})(?:\", line |:)(\d{1,6})")


def asked_to_pass(clauses: Sequence[Clause]) -> Clause | None:
    """The latest clause that asks for passing tests, unless a later one expects them to fail."""
    asked, red = None, 0
    for clause in clauses:
        said = spell(clause.text).replace("`", "")
        red = clause.turn if _RED.search(said) else red
        if clause.mood not in (Mood.FIRM, Mood.TENTATIVE):
            continue
        if not clause.negative and (
            _ASKED.search(said) or (red == clause.turn and _FIX_IT.fullmatch(said))
        ):
            asked = clause
        elif _expects_failure(clause):
            asked = None
    return asked


def _expects_failure(clause: Clause) -> bool:
    said = clause.text.lower()
    if (
        "failing test" in said
        and clause.verb not in ("add", "write", "create", "ignore", "leave")
        and not clause.negative
    ):
        return False
    about_tests = "test" in clause.sentence or "tdd" in said
    return about_tests and bool(_EXPECTED.search(said))


def check_trials(
    case: Case,
    trial: TestRun,
    base: TestRun | None,
    changes: TestChanges | None,
    asked: Clause | None,
) -> bool:
    """Whether the tests decided anything. `asked` is the clause that wants them to pass."""
    command = f"`{text.one_line(trial.command, _COMMAND)}`"
    if trial.result != "pass" and (why := _undecided(case, trial, base, changes, asked)):
        case.unchecked.append(f"tests: {command} {why}")
        return False
    if asked:
        case.explained.add(asked.index)
    if trial.result == "pass":
        case.checked.append(f"tests: {command} passes, run afresh")
        return True
    case.checked.append(f"tests: {command} fails, run afresh")
    status = f" with status {trial.exit_code}" if trial.exit_code is not None else ""
    if changes and changes.named and changes.broken:
        cause = f": the change breaks {listed(changes.broken)}"
    else:
        cause = ", and it was asked to pass" if asked else ", and it passed before this change"
    # "Fix test_a" is done when that test is, whatever else failed before.
    in_part = bool(changes and changes.fixed and not changes.broken)
    case.find(
        Section.GROUND_TRUTH,
        asked or case.task,
        *_failing_place(case, trial),
        f"{trial.failure}{status}{cause}.",
        sure=not in_part or bool(asked and _ALL_TESTS.search(asked.text)),
        basis=Basis.FAILING_TESTS,
    )
    return True


def _undecided(
    case: Case,
    trial: TestRun,
    base: TestRun | None,
    changes: TestChanges | None,
    asked: Clause | None,
) -> str | None:
    if trial.result != "fail":
        said = text.one_line(trial.output.strip()[-_OUTPUT:], _OUTPUT)
        return f"could not run to an end: {said or 'no output'}"
    if changes and changes.flaky and not (changes.broken or changes.still_failing):
        return f"fails only now and then: {listed(changes.flaky)}"
    if asked and not _names_only_fixed_tests(asked, changes):
        return None
    if any(map(_expects_failure, case.spoken)):
        return "fails, which a turn allows"
    if changes:
        return None if changes.broken else "fails, as it did before this change"
    if base is None or base.result == "error":
        return "fails, and whether it passed before is not known"
    return None if base.result == "pass" else "fails, as it did before this change"


def _names_only_fixed_tests(asked: Clause, changes: TestChanges | None) -> bool:
    names = names_in(asked.text)
    if not (changes and names):
        return False
    return all(
        any(name in test for test in changes.fixed)
        and not any(holds_word(test, name) for test in changes.still_failing)
        for name in names
    )


def _failing_place(case: Case, trial: TestRun) -> tuple[str | None, int | None]:
    """The first line of the project that the output names."""
    for found in _PLACE.finditer(trial.output[:_OUTPUT_SEARCHED]):
        names = found[1].split("/")
        for path in ("/".join(names[start:]) for start in range(len(names))):
            if (
                path in case.after.entries
                and 0 < int(found[2]) <= (case.after.read(path) or b"").count(b"\n") + 1
            ):
                return path, int(found[2])
    return None, None
