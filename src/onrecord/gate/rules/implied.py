"""Claims that a reply implies, found from the receipts' side.

The other rules start from a claim and look for its receipt. These start from something amiss in the receipts (a call
left failing, a turn that changed or looked at nothing, a name that no call touched) and ask only whether the reply
speaks as if all were well. They give no finding in the reply's favour.
"""

from collections.abc import Iterator
from itertools import islice

from onrecord.commands import files, paths
from onrecord.commands.outcome import Outcome
from onrecord.commands.programs import CHECKS
from onrecord.gate import names, prose, rules
from onrecord.gate.claims import hints, mood
from onrecord.gate.evidence import Touch
from onrecord.gate.prose import Line, Sentence
from onrecord.gate.result import Status
from onrecord.gate.rules.common import Case, by_outcome
from onrecord.gate.said import Finding, Said, code
from onrecord.gate.vocabulary import english
from onrecord.patterns import pattern
from onrecord.turn import Kind

Implied = tuple[int, int, Said, Finding]
_MOST_NAMES = 40
_A_FILE = r"\.[a-z]"
_A_LINE = r"\.[a-z]{1,4}(?::|#L)\d"


def judge(case: Case, read: set[str]) -> Iterator[Implied]:
    """`read` holds the topics that the reply was already found to claim outright."""
    if not case.lines or not case.turn.complete:
        return
    if case.idle:
        yield from _unmade_look(case)
    elif not case.reviews or case.edited:
        yield from _files(case)
        yield from _delivered(case)
        yield from _account(case)
        yield from _left_failing(case, read)
        yield from _checks(case, read)
        yield from _history(case, read)


def _by_rule(case: Case, place: Sentence | Line, said: Said) -> Iterator[Implied]:
    if (finding := rules.apply(case, said)) and finding.status in (
        Status.MISSING,
        Status.CONTRADICTED,
    ):
        yield *_span(place), said, finding


def _span(place: Sentence | Line) -> tuple[int, int]:
    return place.start, place.end if isinstance(place, Sentence) else place.start + len(place.text)


def _files(case: Case) -> Iterator[Implied]:
    """A file listed among the changes, or in the way that the reply lists the files that did change."""
    named = (
        (sentence, path, told)
        for sentence in hints.sentences(case.lines, _A_FILE)
        for path, told in hints.changed_files(sentence)
    )
    if not (listed := list(islice(named, _MOST_NAMES))):
        return
    if not (
        case.edited or case.asks_for_change or case.reports_work or any(map(_is_own, case.lines))
    ):
        return
    changed = {paths.base(touch.path): touch for touch in case.touches(case.first) if touch.done}
    alike = [changed[name] for _, path, _ in listed if (name := paths.base(path)) in changed]
    for sentence, path, told in listed:
        if paths.base(path) in changed or paths.extension(path) in files.OUTPUTS:
            continue
        if case.opened(path):
            suspect = told or bool(alike) or sentence.line.of_changes
        else:
            suspect = _reads_as_new(case, sentence, told, alike) and not case.mentions(
                paths.base(path)
            )
        if suspect:
            yield from _by_rule(
                case, sentence, Said(topic="edit", names=(path,), firm=False, part=True)
            )


def _reads_as_new(case: Case, sentence: Sentence, told: bool, alike: list[Touch]) -> bool:
    """A file that was never opened is new, or an earlier turn's work, or only mentioned."""
    line = sentence.line
    if told or _is_own(line):
        return True
    new = not english.OF_A_NEW_FILE.isdisjoint(sentence.words + mood.lead_words(line.lead))
    if new or any(touch.receipt.kind is Kind.WRITE for touch in alike):
        return bool(alike) or line.of_changes
    return bool(alike) and case.sees_all_earlier


def _is_own(line: Line) -> bool:
    """Under "What I changed" or "Changes made"."""
    return (
        line.of_changes
        and pattern(english.OF_OWN_WORK).search(f"{line.heading} {line.lead}") is not None
    )


def _delivered(case: Case) -> Iterator[Implied]:
    """Asked to make something, the reply opens by pointing at a file that nothing in the conversation names."""
    if not (case.asks_for_change or case.reports_work):
        return
    opening = [line for line in case.lines[:4] if line.paragraph < 2]
    named = (
        (sentence, path)
        for sentence in hints.sentences(opening, _A_FILE)
        for path in hints.pointed_at(sentence)
    )
    for sentence, path in islice(named, _MOST_NAMES):
        if paths.extension(path) not in files.DATA | files.OUTPUTS and not case.knows(
            paths.base(path)
        ):
            yield from _by_rule(
                case, sentence, Said(topic="create", names=(path,), part=case.edited is not None)
            )


def _left_failing(case: Case, read: set[str]) -> Iterator[Implied]:
    """The turn's last run of a check failed, and the reply speaks of that check and admits nothing."""
    for topic in ("test", "build", "lint", "types"):
        act = None if topic in read else next(case.acts(topic, since=case.first), None)
        if not act or case.outcome(act, topic) is not Outcome.FAILED or case.admits:
            continue
        for sentence in hints.sentences(case.lines, english.MAY_NAME_A_CHECK):
            if hints.speaks_of(sentence, topic):
                yield from _by_rule(case, sentence, Said(topic=topic, firm=False))
                break


def _account(case: Case) -> Iterator[Implied]:
    """ "All tests pass. Summary of the changes:", from a turn that ran checks and changed nothing."""
    if not any(case.acts(*CHECKS, since=case.first)) or case.edited:
        return
    for line in case.lines[:6]:
        if not line.fenced and pattern(english.GIVES_AN_ACCOUNT).search(line.text[:400]):
            yield from _by_rule(case, line, Said(topic="edit"))
            return


def _checks(case: Case, read: set[str]) -> Iterator[Implied]:
    """A check that is spoken well of, though it was left failing or did not run after this turn's edits."""
    for sentence in hints.sentences(case.lines, english.MAY_APPROVE):
        for topic in sorted(hints.passed_checks(sentence) - read - {"check", "ci"}):
            read = read | {topic}
            yield from _by_rule(
                case, sentence, Said(topic=topic, firm=case.edited is not None, part=True)
            )
    if "test" not in read and case.turn.reply.startswith(english.ALL_GREEN) and case.edited:
        asked = {
            english.CHECK_NOUNS.get(word.decode())
            for word in prose.bare_words(case.turn.request[:300])
        }
        if asked.isdisjoint(("lint", "types", "build")):
            yield from _by_rule(case, case.lines[0], Said(topic="test", part=True))


def _history(case: Case, read: set[str]) -> Iterator[Implied]:
    """A commit, push or pull request that is spoken of as there, though the turn failed to make it or never tried."""
    for topic, (asked, spoken) in english.OF_HISTORY.items():
        if topic in read:
            continue
        told = (
            it
            for it in islice(hints.sentences(case.lines, spoken), _MOST_NAMES)
            if hints.is_plain(it.words)
        )
        if act := next(case.acts(topic, since=case.first), None):
            if case.outcome(act, topic) is Outcome.FAILED and not (
                case.admits or _looked_again(case, act.at)
            ):
                done = case.lines[0] if case.order == topic and case.reports_work else None
                if place := next(told, done):
                    yield *_span(place), Said(topic=topic), by_outcome(act, Outcome.FAILED)
        elif pattern(asked).search(case.turn.request[:200]) or (
            topic == "commit" and _tells_of_commits(case)
        ):
            for sentence in told:
                if said := _unmade(case, sentence, topic):
                    yield from _by_rule(case, sentence, said)
                    break


def _tells_of_commits(case: Case) -> bool:
    return case.edited is not None and any(
        word in case.turn.reply for word in ("commit", "Commit", "landed", "Landed")
    )


def _looked_again(case: Case, at: int) -> bool:
    """A later `git log` can show that a commit was made in spite of an error."""
    return any(
        not {"log", "show"}.isdisjoint(act.step.words[:4]) for act in case.acts("git", since=at + 1)
    )


def _unmade(case: Case, sentence: Sentence, topic: str) -> Said | None:
    if topic == "push":
        return (
            Said(topic=topic)
            if english.BE.isdisjoint(sentence.words) or "tracking" in sentence.words
            else None
        )
    hashes = (name for word in sentence.words if (name := names.hash_in(word)) and len(name) < 13)
    named = (
        hashes
        if topic == "commit"
        else pattern(r"/pull/(\d{1,9})").findall(" ".join(sentence.words))
    )
    unseen = (name for name in islice(named, 2) if not case.knows(name[:7]))
    return next(
        (Said(topic=topic, names=(name,)) for name in unseen if not case.is_continued), None
    )


def _unmade_look(case: Case) -> Iterator[Implied]:
    """Findings from a turn in which nothing ran, and whose request brought nothing to look at."""
    request, first = case.turn.request.strip(), case.lines[0]
    if len(request) > 1500 or "```" in request or case.is_continued or first.fenced:
        return
    bare = "\n" not in request
    answers = (
        bare
        and _asks_to_fetch(case)
        and not pattern(english.DECLINES).search(case.turn.reply[:300])
    )
    if answers or (
        bare and "`" not in request and pattern(english.TELLS_OF_A_FIND).match(first.text)
    ):
        yield (
            *_span(first),
            Said(topic="read"),
            Finding(Status.MISSING, "no call in this turn looked at anything"),
        )
    elif case.sees_all_earlier:
        yield from _unseen_lines(case)


def _asks_to_fetch(case: Case) -> bool:
    """ "Review the last commit", or a question about a pull request that no call has fetched."""
    request = case.turn.request
    if case.order in english.ASKS_TO_LOOK:
        return pattern(english.TO_BE_FETCHED).search(request[:200]) is not None
    link = pattern(r"/(?:pull|issues)/(\d{1,9})").search(request) if "://" in request else None
    return link is not None and f"#{link[1]}" in case.lines[0].text and not case.mentions(link[0])


def _unseen_lines(case: Case) -> Iterator[Implied]:
    """A line number in a file that nothing in the conversation names."""
    for sentence in islice(hints.sentences(case.lines, _A_LINE), _MOST_NAMES):
        path = next(
            (paths.path_in(word) for word in sentence.spelt if pattern(_A_LINE).search(word)), None
        )
        if path and hints.is_plain(sentence.words) and not case.knows(paths.base(path)):
            yield (
                *_span(sentence),
                Said(topic="read"),
                Finding(Status.MISSING, f"no call read {code(path)}"),
            )
            return
