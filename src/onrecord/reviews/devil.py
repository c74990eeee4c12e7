"""Devil: an agent looks for the one assumption that a claim rests on, and attacks that alone.

The judgement is the model's. Code holds it to a shape, checks the places that it cites, and puts what it says it
checked through the gate. An outcome that rests on a check which never ran is "unverified", whatever the model said.
"""

import re
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from onrecord import agents, config, gate, gittree, limits, personal, text
from onrecord.audit import model as models
from onrecord.errors import BadInput
from onrecord.gate.result import Claim, GateVerdict, Status
from onrecord.git import Repo
from onrecord.turn import Turn

_QUESTION = """Argue against the claim below, honestly: if it stands, say so.

1. Restate it so that it could be false.
2. Put three questions to it. claim-crux: which single thing, if false, overturns it? counter-fit: would the evidence \
look the same if the opposite were true? cause-chain: is the direction of cause shown, or assumed? Name the one \
assumption that bears the load, and the question that found it.
3. Class that assumption as a matter of evidence, logic or alternatives, and go deep on it alone. Read the files and \
run what would settle it.
4. Give the strongest counter-argument, and at most two more. Name only the biases that are really present.

Under "checked", list what you did, one plain sentence each, such as "I read src/a.py." or "I ran `make test` and it \
passed." Each is compared with the record of your tool calls.

<claim>
{claim}
</claim>"""

Said = Annotated[str, Meta(pattern=r"\S", max_length=4000)]
Outcome = Literal["holds", "weakened", "needs-revision", "flipped", "off-project"]
Bias = Literal[
    "confirmation", "hindsight", "survivorship", "narrative", "anchoring", "availability"
]


class Counter(Struct, frozen=True, kw_only=True):
    text: Said
    strength: Literal["strong", "moderate", "weak"]
    file: str | None = None
    line: int | None = None


class Attack(Struct, frozen=True, kw_only=True):
    """The answer. The first counter is the main one."""

    restated: Said
    assumption: Said
    found_by: Literal["claim-crux", "counter-fit", "cause-chain"]
    axis: Literal["evidence", "logic", "alternatives"]
    counters: Annotated[tuple[Counter, ...], Meta(min_length=1, max_length=3)]
    biases: tuple[Bias, ...] = ()
    checked: Annotated[tuple[Said, ...], Meta(max_length=50)]
    outcome: Outcome

    def __post_init__(self) -> None:
        if self.outcome == "holds" and any(
            counter.strength == "strong" for counter in self.counters
        ):
            raise ValueError("a claim cannot hold against a strong counter")


class Gated(Struct, frozen=True):
    verdict: GateVerdict
    claims: tuple[Claim, ...]


class Challenged(Struct, frozen=True, kw_only=True):
    claim: str
    outcome: Outcome | Literal["unverified"]
    restated: str
    assumption: str
    found_by: str
    axis: str
    counters: tuple[Counter, ...]
    biases: tuple[str, ...]
    gate: Gated  # what it says it checked
    dropped: int  # places that it cited and that are not there


def devil(
    folder: Path,
    claim: str,
    *,
    runner: str | None = None,
    model: str | None = None,
    wall: str | None = None,
) -> Challenged:
    claim = text.well_formed(claim).strip()
    example = 'State it in a sentence: onrecord devil "The cache is safe to remove"'
    if not claim:
        raise BadInput("The claim is empty.", example)
    if len(claim) > limits.REQUEST:
        raise BadInput(f"The claim is over the limit of {limits.REQUEST // limits.MB} MB.", example)
    repo = Repo.find(folder)
    settings = personal.load(repo.root).gate
    who = models.chosen(runner or agents.default_runner(), model, wall)
    assert who
    answer = models.investigate(repo, who, _QUESTION.format(claim=claim), Attack)
    attack = answer.value
    gated = _gated(
        attack, Turn(request=claim, receipts=answer.receipts, complete=answer.complete), settings
    )
    counters = _located(repo, attack.counters)
    return Challenged(
        claim=claim,
        outcome="unverified" if gated.verdict is GateVerdict.REPLACED else attack.outcome,
        restated=attack.restated,
        assumption=attack.assumption,
        found_by=attack.found_by,
        axis=attack.axis,
        counters=counters,
        biases=attack.biases,
        gate=gated,
        dropped=sum(
            bool(told.file) and not kept.file
            for told, kept in zip(attack.counters, counters, strict=True)
        ),
    )


def _gated(attack: Attack, turn: Turn, settings: config.GateSettings) -> Gated:
    """In its argument, only what it says of itself is judged: the rest is about the claim."""
    claims: list[Claim] = []
    for sentence in attack.checked:
        found = gate.judge(replace(turn, reply=sentence), settings).claims
        claims += found or [
            Claim(text=sentence, kind="other", status=Status.UNCHECKED, end=len(sentence))
        ]
    for prose in (attack.assumption, *(counter.text for counter in attack.counters)):
        found = gate.judge(replace(turn, reply=prose), settings).claims
        claims += [claim for claim in found if re.search(r"\bI\b", claim.text)]
    if any(claim.status.unbacked for claim in claims):
        return Gated(GateVerdict.REPLACED, tuple(claims))
    backed = any(claim.status is Status.BACKED for claim in claims)
    return Gated(GateVerdict.PASS if backed else GateVerdict.UNCHECKED, tuple(claims))


def _located(repo: Repo, counters: tuple[Counter, ...]) -> tuple[Counter, ...]:
    tree = gittree.GitTree(repo, gittree.working_tree(repo))
    cited = ((counter, models.relative(repo, counter.file or "")) for counter in counters)
    return tuple(
        replace(counter, file=file)
        if models.exists(tree, file, counter.line)
        else replace(counter, file=None, line=None)
        for counter, file in cited
    )
