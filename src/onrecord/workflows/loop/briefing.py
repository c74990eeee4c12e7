"""What a round's agent is told beside the goal. Its first line is how a resumed loop knows a run as its own."""

from onrecord import limits, text
from onrecord.control.state import short
from onrecord.node.deliveries import quote
from onrecord.workflows.loop.store import Loop

_RECALLED = 20  # rounds


def heading(loop: Loop, part: str) -> str:
    return f"This is {part} of onrecord loop {loop.id}.\n"


def for_round(loop: Loop, kept: str) -> str:
    """`kept` is the commit of the last round kept."""
    definition, latest = loop.definition, loop.tried[-1]
    parts = ["Make one step toward the goal. The result is measured afresh, whatever you report."]
    if definition.modify:
        parts += [
            "Only files that match these patterns may change:",
            quote("\n".join(definition.modify)),
        ]
    if definition.test:
        parts += ["The tests, none of which may break or be weakened:", quote(definition.test)]
    if definition.metric:
        parts += [
            f"The number to bring {'down' if definition.minimize else 'up'} comes from:",
            quote(definition.metric),
        ]
    told = "\n".join(
        f"Round {each.number}, {each.decision}: {each.reason}" for each in loop.rounds[-_RECALLED:]
    )
    parts += ["So far:", quote(told), f"Your copy holds the tree of round {loop.start.number}."]
    if loop.start is not loop.kept:
        parts.append(
            f"It is not kept yet, and all that differs from commit {kept} will be reviewed."
        )
    if latest.findings:
        findings = text.cut("\n".join(latest.findings), limits.BRIEFING)
        parts += [f"The findings on round {latest.number}, word for word:", quote(findings)]
    if latest.output:
        parts += [f"The end of the output for round {latest.number}:", quote(latest.output)]
    return heading(loop, f"round {len(loop.rounds) + 1}") + "\n\n".join(parts)


def bridge(loop: Loop) -> str:
    """Status for the next run: decisions and dead ends, with no finding."""
    assert loop.end
    said = f"Loop {short(loop.id)}, for the goal {text.one_line(loop.definition.goal, 300)!r}, ended {loop.end.state}."
    where = (
        f" What it kept is in run {short(loop.end.result)}."
        if loop.end.result
        else " It kept nothing."
    )
    rounds = ", ".join(
        f"{each.number} {each.decision} ({each.fact})" for each in loop.rounds[1:][-_RECALLED:]
    )
    return f"{said}{where} Rounds: {rounds}."
