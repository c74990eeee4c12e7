"""Claims made by standing in a list: a file under "Files changed:", a command under "Verified with:"."""

from collections.abc import Iterator

from onrecord.commands import paths as file_paths
from onrecord.commands import steps
from onrecord.gate.claims import mood
from onrecord.gate.prose import Line, Sentence
from onrecord.gate.said import Said
from onrecord.gate.vocabulary import english as en

LEADS = frozenset((*en.VERBS, "new")) | en.PROVES | en.PROOF_LABELS | en.CHANGE_LABELS
_ON_FILES = ("create", "edit", "delete", "read")
_NOT_DONE = en.NEGATION | en.MODAL | en.CONDITION
_BEFORE_A_FILE = frozenset(("✅", "|", "file", ":", "new", "📄"))


def read(sentence: Sentence) -> Iterator[Said]:
    words, line = sentence.words, sentence.line
    colon = (
        words.index(":") if ":" in words[1:5] and words[0][0] != "`" and "." not in words[0] else -1
    )
    if colon > 0 and words[0] != "file":
        leads = [words[:colon]]
    elif sentence.start == line.start:
        leads, colon = (
            [
                mood.lead_words(line.lead),
                mood.lead_words(line.heading),
                ["changes"] * line.of_changes,
            ],
            -1,
        )
    else:
        return
    items = sentence.spelt[colon + 1 :]

    if path := _called_new(sentence, colon):
        yield Said(topic="create", names=(path,), firm=False)
        return
    for lead in filter(None, leads):
        if not _NOT_DONE.isdisjoint(lead):
            return
        if found := [*_commands(lead, items), *_files(lead, items, sentence)]:
            yield from found
            return


def _files(lead: list[str], items: list[str], sentence: Sentence) -> Iterator[Said]:
    paths = []
    for word in items:
        if path := file_paths.path_in(word):
            paths.append(path)
        elif word.lower() not in ((",", "and") if paths else _BEFORE_A_FILE):
            break
    if not paths or len(lead) > 14 or not (topic := _file_topic(lead)):
        return
    if not (en.NEGATION | en.NO_CHANGE).isdisjoint(sentence.words[: len(paths) * 2 + 4]):
        return
    after = items[len(paths) * 2 - 1 : len(paths) * 2]
    if after and after[0].isalpha() and after[0] not in ("now", "with", "to", "for"):
        return  # the file is the subject of a sentence of its own
    if not en.ORDERS.isdisjoint(word.lower() for word in items[len(paths) * 2 - 1 :][:3]):
        return  # "`a.py` - Add a flag" is a plan
    labelled = lead[0] == sentence.words[0] and sentence.line.paragraph == 0  # "New file: a.py"
    firm = labelled or topic == "read" or not en.SPEAKER.isdisjoint(lead)
    for path in paths:
        yield Said(topic=topic, names=(path,), firm=firm, recap=mood.is_recap(lead))


def _called_new(sentence: Sentence, colon: int) -> str | None:
    """ "New `a.py`", "`a.py` (new)", "Spec: `spec.md`"."""
    words, spelt = sentence.words, sentence.spelt
    if words[1:4] == ["(", "new", ")"]:
        return file_paths.path_in(spelt[0])
    if words[0] == "new" and len(words) > 1:
        return file_paths.path_in(spelt[1 + (words[1] == "file" and len(words) > 2)])
    label = [word for word in words[: max(colon, 0)] if word not in ("file", "path")][-1:]
    delivered = (
        len(words) > colon + 1 and not en.DELIVERED.isdisjoint(label) and sentence.line.listed
    )
    return file_paths.path_in(spelt[colon + 1]) if delivered else None


def _file_topic(lead: list[str]) -> str | None:
    topics = [
        en.VERBS[word] for word in lead if en.VERBS.get(word) in _ON_FILES and word != "found"
    ]
    plain = len([word for word in lead if word.isalpha()]) <= 2
    about_files = "files" in lead or "file" in lead
    if topics[:1] == ["read"]:
        is_order = lead[0] in en.ALSO_AN_ORDER and not plain
        return (
            "read"
            if (plain or about_files or lead[-2:] == ["read", ":"]) and not is_order
            else None
        )
    if len(topics) == 1 and topics[0] != "edit" and (plain or about_files):
        return topics[0]
    if about_files and "new" in lead:
        return "create"
    return "edit" if not en.CHANGE_LABELS.isdisjoint(lead) and "is" not in lead else None


def _proof(lead: list[str]) -> tuple[bool, bool] | None:
    """Whether a lead plainly says that the commands under it ran, and whether it says that they succeeded."""
    words = [word for word in lead if word[0].isalpha()]
    if not words or len(words) > 8 or "you" in words or not en.FAILS.isdisjoint(words):
        return None
    if not en.PROVES.isdisjoint(words) or words[-1] == "passes":
        return True, True
    if "ran" in words or words[-2:] in (["tests", "run"], ["commands", "run"], ["checks", "run"]):
        return True, False
    return (
        (words[0] in en.PROOF_GIVEN, False)
        if len(words) == 1 and words[0] in en.PROOF_LABELS
        else None
    )


def _commands(lead: list[str], items: list[str]) -> Iterator[Said]:
    if not (proof := _proof(lead)):
        return
    if not en.PASSES.isdisjoint(items):
        proof = (True, True)
    for word in items:
        if word[0] == "`":
            told_apart = not (en.FAILS | en.NEGATION).isdisjoint(item.lower() for item in items)
            if not told_apart:
                yield from of_command(word[1:], firm=proof[0], success=proof[1])
        elif word not in (",", "and", "✅"):
            return


def in_block(line: Line) -> Iterator[Said]:
    """Commands in a code block under "Verified with:"."""
    lead = mood.lead_words(line.lead)
    if (
        len(line.text) < 1000
        and _NOT_DONE.isdisjoint(lead)
        and (proof := _proof(lead))
        and proof[0]
    ):
        for command in line.text.split("\n")[:8]:
            if command.count(" ") and not command.startswith((" ", "#")):
                yield from of_command(command.removeprefix("$ "), firm=True, success=proof[1])


def of_command(line: str, *, firm: bool = True, success: bool = True) -> Iterator[Said]:
    for topic, command in steps.checks_in(line):
        yield Said(topic=topic, command=command, firm=firm, success=success)


def mark_changes(lines: list[Line]) -> None:
    """Mark what follows "Here's what changed:" or "## Changes", up to a heading of another part of the reply."""
    depth = None  # of the heading that opened the part; 0 if a plain line did
    for line in lines:
        line.of_changes = depth is not None and not line.fenced
        if (
            line.listed
            or line.fenced
            or not (line.title or line.text[-1] == ":" or _is_bare_title(line.text))
        ):
            continue
        text = line.text[-120:].rpartition(". ")[2]
        words = mood.lead_words(text)
        if _introduces_changes(words):
            depth = depth or line.level
        elif (line.title or len(words) < 5) and not (
            en.PLAN.isdisjoint(words) and en.ASIDES.isdisjoint(words)
        ):
            depth, line.of_changes = None, False
        elif (
            line.title
            and "`" not in text
            and "." not in text
            and not (depth and (line.level or 9) > depth)
        ):
            depth = None


def _is_bare_title(text: str) -> bool:
    return len(text) < 24 and text[-1].isalpha() and text[0].isupper()


def _introduces_changes(words: list[str]) -> bool:
    if not en.PLAN.isdisjoint(words) or not en.NEGATION.isdisjoint(words):
        return False
    return not en.CHANGE_LABELS.isdisjoint(words) or (
        "what" in words and not {"done", "new", "did"}.isdisjoint(words)
    )
