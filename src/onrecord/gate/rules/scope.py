"""Whether a passing run is of the tests that a claim speaks of, and of as many."""

from itertools import accumulate, islice

from onrecord.commands import paths, steps
from onrecord.commands.outcome import summary
from onrecord.commands.steps import Step
from onrecord.gate.evidence import Act
from onrecord.gate.result import Status
from onrecord.gate.rules.common import Case, absent
from onrecord.gate.said import Finding, Said, found
from onrecord.gate.vocabulary import english
from onrecord.patterns import pattern
from onrecord.text import CUT

MOST_RUNS = 40


def other_tests(case: Case, said: Said, act: Act) -> Finding | None:
    """A claim about one kind of test, or about one quoted command, needs a run that can have taken those in."""
    if not (said.command or said.near):
        return None
    quoted = [step for step in steps.steps_of(said.command) if "test" in step.topics][-1:]
    kinds = [kind for kind in said.near if kind in english.SEPARATE_TESTS]
    if not (quoted or kinds) or not said.firm or case.delegated or said.recap:
        return None
    runs = list(islice(case.acts("test", "check"), MOST_RUNS))
    if not runs or any(
        _takes_in(run, quoted[0]) if quoted else _may_run_kind(run, kinds[0]) for run in runs
    ):
        return None
    return absent(case, said, f"{act.label} ran other tests")


def _takes_in(run: Act, quoted: Step) -> bool:
    if quoted.task:  # `make test` does not take in `make test-all`
        names_it = all(
            word in (run.receipt.command or "") for word in quoted.arguments if "test" in word
        )
        return names_it or run.step.words[0] != quoted.words[0] or "check" in run.step.topics
    if run.step.task or run.step.words == quoted.words or not steps.selects_tests(run.step):
        return True
    places = [
        paths.base(word.rstrip("./"))
        for word in quoted.arguments
        if "/" in word and word != "./..."
    ]
    line = f"{run.receipt.command} {run.receipt.output}"
    return steps.selects_tests(quoted) and all(place in line for place in places)


def _may_run_kind(run: Act, kind: str) -> bool:
    line = " ".join(run.step.words).lower()
    return kind in line or "unit" not in pattern("[a-z]+").findall(line)


def other_count(case: Case, said: Said, current: list[Act]) -> Finding | None:
    if said.count is None:
        return None
    counted = [(act, shown) for act in current if (shown := _counts_of(case, act))]
    if not counted:
        return found(
            Status.UNCHECKED, f"{current[0].label} shows no count of tests", current[0].receipt
        )
    act, (total, *_) = counted[0]
    possible = {
        *(number for _, shown in counted for number in shown),
        *accumulate(shown[0] for _, shown in counted),
    }
    if said.count in possible:
        return None
    retold = (
        sum(line.text.count(f"{said.count} ") for line in case.lines[:500]) > 1
    )  # "added 5 tests… all 5 pass"
    apart = said.count < max(possible) and (said.part or (retold and said.count < 30))
    if apart or (act is not current[0] and steps.selects_tests(act.step)):
        return found(Status.UNCHECKED, f"{act.label} does not count these tests apart", act.receipt)
    return found(
        Status.CONTRADICTED, f"{act.label} counts {total} passing, not {said.count}", act.receipt
    )


def _counts_of(case: Case, act: Act) -> list[int]:
    """How many tests passed in a run, then other numbers that someone might fairly give for it."""
    output = case.ended(act).output
    shown = summary("test", output)
    partial = CUT in output or act.step.command.piped
    if not shown.passed:  # go prints no count, and people count its subtests in many ways
        tests, subtests = f"\n{output}".count("\n--- PASS"), output.count("  --- PASS")
        return (
            []
            if partial or not tests
            else [tests, *(range(tests + subtests + 1) if subtests else ())]
        )
    if partial and "test result:" in output:
        return []  # cargo counts each test program apart
    files = map(int, pattern(r"\((\d{1,9}) tests?\)").findall(output))
    return [sum(shown.passed), *shown.passed, sum(shown.passed) + shown.skipped, *files]
