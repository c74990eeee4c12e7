"""What `onrecord check` prints for people: the worst first, and then the totals."""

from collections.abc import Iterable, Mapping, Sequence

from onrecord import text
from onrecord.cli import objections
from onrecord.cli.output import flowing, line, styled
from onrecord.gate.result import Status
from onrecord.reviews.checked import Checked, Latest, Standing, Totals

_LISTED = {  # replies, unless all are asked for
    Standing.CONTRADICTED: 50,
    Standing.UNBACKED: 50,
    Standing.STRUCK: 20,
    Standing.NOTED: 20,
    Standing.UNCHECKED: 10,
}
_COLUMNS = {
    Standing.CONTRADICTED: "contradicted",
    Standing.UNBACKED: "unbacked",
    Standing.STRUCK: "by a hook",
    Standing.NOTED: "noted",
    Standing.UNCHECKED: "unchecked",
    Standing.PASSED: "passed",
}
_UNCHECKED_CLAIMS = 3  # of one reply, unless all are asked for


def findings(results: Iterable[Checked], *, every: bool) -> None:
    groups = {standing: Latest(None if every else most) for standing, most in _LISTED.items()}
    for result in results:
        if (group := groups.get(result.standing)) is not None:
            group.add(result.brief())
    for standing, group in groups.items():
        if not group.count:
            continue
        flowing(styled(f"{standing.title} ({group.count:,})", bold=True), standing.about)
        line()
        for result in group:
            _reply(result, every)
        if len(group) < group.count:
            line(styled(f"And {group.count - len(group):,} older, which --all lists.\n", dim=True))


def _reply(result: Checked, every: bool) -> None:
    turn, claims = result.turn, result.judgement.claims
    about = f" {turn.agent}  {objections.local(result.moment)}".rstrip()
    line(styled(f"{result.path}:{result.line}", bold=True), styled(about, dim=True))
    objections.asked(turn.request)
    objections.claims(turn, (claim for claim in claims if claim.status.unbacked))
    for objection in result.struck:
        objections.point("replaced", objections.short(objection, 200))
    objections.failures(turn, result.judgement.passed_over)
    objections.claims(turn, (claim for claim in claims if claim.noted))
    for doubt in result.doubts:
        objections.point("second look", f"“{objections.short(doubt.quote, 160)}”", doubt.message)
        for receipt in turn.cited([doubt.receipt or ""]):
            objections.under(styled(objections.call(receipt, doubt.evidence), dim=True))
    if every or result.standing is Standing.UNCHECKED:
        undecided = [each for each in claims if each.status is Status.UNCHECKED and not each.noted]
        listed = undecided if every else undecided[:_UNCHECKED_CLAIMS]
        objections.claims(turn, listed)
        if len(listed) < len(undecided):
            objections.under(styled(f"and {len(undecided) - len(listed)} more", dim=True))
    line()


def totals(counted: Totals, logs: int) -> None:
    _table("claim", list(Status), counted.by_kind())
    columns = [each for each in _COLUMNS if each is not Standing.STRUCK or counted.standings[each]]
    by_agent = {
        agent: [counts.total(), *(counts[each] for each in columns)]
        for agent, counts in sorted(counted.agents.items())
    }
    _table("agent", ["turns", *(_COLUMNS[each] for each in columns)], by_agent)
    standings, bad = counted.standings, counted.not_backed
    caught = f" ({standings[Standing.STRUCK]:,} replaced by a hook)"
    flowing(
        f"{text.count(standings.total(), 'turn')} in {text.count(logs, 'log')}:",
        styled(
            f"{bad:,} not backed{caught if standings[Standing.STRUCK] else ''},",
            "red" if bad else None,
            bold=bool(bad),
        ),
        f"{standings[Standing.NOTED]:,} noted, {standings[Standing.UNCHECKED]:,} unchecked,",
        f"{standings[Standing.PASSED]:,} passed.",
    )


def _table(corner: str, columns: Sequence[str], rows: Mapping[str, Sequence[int]]) -> None:
    if not rows:
        return
    cells = [[corner, *columns]]
    cells += [[text.one_line(name, 24), *(f"{n:,}" for n in row)] for name, row in rows.items()]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    for number, (name, *values) in enumerate(cells):
        row = "  ".join([name.ljust(first), *map(str.rjust, values, widths)])
        line(styled(row, bold=True) if number == 0 else row)
    line()
