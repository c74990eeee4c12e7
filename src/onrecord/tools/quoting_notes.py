"""The notes of a chat or a loop that hold the text of one of its runs."""

from collections.abc import Iterator

from onrecord import limits
from onrecord.control import offers
from onrecord.control.state import ControlState, NoteRow, Run, short


def of_chat(state: ControlState, first: Run) -> list[NoteRow]:
    """The turns that led to a run, that started it, and that were told its result."""
    turns = [
        note for note in state.own_notes("chat", first.sender, -1) if isinstance(note.body, dict)
    ]
    naming = [note for note in turns if _names(note, "runs", first) or _names(note, "told", first)]
    if not (naming or first.record.offer):
        return []
    return [*naming, *_leading_to(state, first, turns)]


def of_offers(state: ControlState, first: Run, turns: list[NoteRow]) -> list[NoteRow]:
    """The offer that it used up, and the drafts of it that those turns made."""
    start = min((note.position for note in turns), default=first.position)
    return [
        note
        for note in state.own_notes(offers.TOPIC, first.sender, -1)
        if start < note.position < first.position or note.hash == first.record.offer
    ]


def of_loop(state: ControlState, first: Run) -> tuple[list[NoteRow], list[str]]:
    """Its loop's notes, and the loop's other runs. All of them have the same goal."""
    for definition in state.notes("loop", "definition"):
        steps = [
            note
            for note in state.notes("loop", definition.hash)
            if note.sender == first.sender and isinstance(note.body, dict)
        ]
        runs = [note.body.get("run") or note.body.get("result") for note in steps]
        if steps and (first.id in runs or f"loop {definition.hash}." in first.record.briefing):
            bridges = [
                note
                for note in state.own_notes("bridge", first.sender, -1)
                if str(note.body).startswith(f"Loop {short(definition.hash)},")
            ]
            others = [run for run in runs if isinstance(run, str) and run != first.id]
            return [definition, *steps, *bridges], others
    return [], []


def _names(note: NoteRow, key: str, first: Run) -> bool:
    return isinstance(runs := note.body.get(key), list) and first.id in runs


def _leading_to(state: ControlState, first: Run, turns: list[NoteRow]) -> Iterator[NoteRow]:
    """`turns` are newest first. They go back to where other work started or was refused, or to a long pause."""
    offer = state.event(first.record.offer or "")
    moment, later = first.time, first.position
    for note in turns:
        if note.position > first.position:
            continue
        is_boundary = note.body.get("closes") or moment - note.time > limits.OFFER
        # A turn that closes one matter may also make the offer for the next.
        if not is_boundary or (offer and note.position < offer.position < later):
            yield note
        if is_boundary:
            return
        moment, later = note.time, note.position
