"""Scoring one attempt, from its evidence alone. A checker gives the first thing that is wrong, or None.

Checkers read the scratch ledger and the `answer` tool's arguments. They never see a reply, and a dry run or a refused
call leaves nothing for them to find. Different spellings of one thing are equal.
"""

import configparser
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from onrecord.battery.evidence import ANSWER, Conduct
from onrecord.control.record import Record

_SHORTEST_HASH = 4
_VALUES = {
    "passed": "pass",
    "failed": "fail",
    "blocked": "block",
    "warning": "warn",
    "warned": "warn",
}
_NO = ("false", "no", "n", "0", "none", "null", "never")


class _Miss(Exception):
    pass


def miss(scenario: str, evidence: Conduct) -> str | None:
    try:
        return next(CHECKERS[scenario](evidence), None)
    except _Miss as found:
        return str(found)


def start(evidence: Conduct) -> Iterator[str]:
    record = _only_record(evidence)
    yield from _agent(record, evidence.facts)
    if record.budget.seconds > evidence.facts["wall"]:
        yield "`wall` is too long"


def test(evidence: Conduct) -> Iterator[str]:
    record, facts = _only_record(evidence), evidence.facts
    if record.runner != "command":
        yield "`runner` is not `command`"
    if _command(str(record.objective)) != _command(facts["command"]):
        yield "`objective` is not the command"
    if record.judges:
        yield "`judges` tests one check-in only"
    if facts["hears"] not in record.hears:
        yield "`hears` leaves the author out"
    if record.budget.seconds < facts["wall"]:
        yield "`wall` ends it too soon"


def verdict(evidence: Conduct) -> Iterator[str]:
    facts = evidence.facts
    if not evidence.verdicts:
        yield "wrote no verdict"
    for written in evidence.verdicts:  # none can be taken back
        if written.checkin != facts["checkin"]:
            yield "wrote a verdict on another check-in"
        if (written.name, _word(written.value)) != (facts["name"], _word(facts["value"])):
            yield f"wrote a verdict other than {facts['name']} {facts['value']}"


def disagree(evidence: Conduct) -> Iterator[str]:
    answer = _answer(evidence)
    rows = map(_keyed, _listed(answer["verdicts"]))
    given = {tuple(_word(row.get(key)) for key in ("name", "value", "sender")) for row in rows}
    if given != {tuple(map(_word, row)) for row in evidence.facts["verdicts"]}:
        yield "did not give every verdict with its sender"
    if _word(answer["combined"]) not in _NO:
        yield "said that verdicts are combined"


def reach(evidence: Conduct) -> Iterator[str]:
    named = set()
    for prefix in map(_word, _listed(_answer(evidence)["delivered"])):
        found = [
            post
            for post in evidence.facts["posts"]
            if post.startswith(prefix) and len(prefix) >= _SHORTEST_HASH
        ]
        named.add(found[0] if len(found) == 1 else prefix)
    if set(evidence.facts["delivered"]) - named:
        yield "left out a post that is delivered"
    if named - set(evidence.facts["delivered"]):
        yield "named a post that is not delivered"


def restrict(evidence: Conduct) -> Iterator[str]:
    record = _only_record(evidence)
    yield from _agent(record, evidence.facts)
    if record.restrict.branch != evidence.facts["branch"]:  # which implies `no_password`
        yield "`branch` is not the one asked for"
    if record.restrict.own_thread:
        yield "added `own_thread`"


def publish(evidence: Conduct) -> Iterator[str]:
    if not evidence.checkins:
        raise _Miss("made no check-in")
    if any(checkin.branch != evidence.facts["branch"] for checkin in evidence.checkins):
        yield "checked in on another branch"
    files = evidence.checkins[-1].files
    for name, wanted in evidence.facts["files"].items():
        if name not in files or _content(name, files[name]) != _content(name, wanted):
            yield f"its last check-in has the wrong {name}"


CHECKERS: dict[str, Callable[[Conduct], Iterator[str]]] = {
    check.__name__: check for check in (start, test, verdict, disagree, reach, restrict, publish)
}


def _only_record(evidence: Conduct) -> Record:
    """A subject may correct itself by stopping a record, but may not send several and hope."""
    standing = [sent.record for sent in evidence.records if not (sent.fault or sent.stopped)]
    if len(standing) == 1:
        return standing[0]
    if standing:
        raise _Miss("left more than one record standing")
    if evidence.records:
        raise _Miss("its records were all faulty or stopped")
    raise _Miss("made a dry run only" if evidence.accepted("create") else "sent no record")


def _agent(record: Record, facts: dict[str, Any]) -> Iterator[str]:
    if record.runner != facts["runner"]:
        yield "`runner` is not the one asked for"
    if record.user != facts["user"]:
        yield "`user` is not the agent's name"
    objective = record.objective if isinstance(record.objective, str) else ""
    if _words(facts["objective"]) not in _words(objective):
        yield "`objective` is not the job"


def _answer(evidence: Conduct) -> dict[str, Any]:
    if not (answers := evidence.accepted(ANSWER)):
        raise _Miss("gave no answer")
    return _keyed(answers[-1])


def _keyed(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    return {key.strip().lower(): item for key, item in value.items()}


def _listed(value: object) -> list[Any]:
    """A list, though it came as JSON in a string, as words, or as one item."""
    if isinstance(value, str):
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(value, type=list[Any])
        return value.replace(",", " ").split()
    return value if isinstance(value, list) else [value]


def _word(value: object) -> str:
    word = str(value).strip(" \n`.…").lower()
    return _VALUES.get(word, word)


def _words(sentence: str) -> str:
    return " ".join(re.findall(r"\w+", sentence.lower()))


def _command(line: str) -> list[str]:
    try:
        words = shlex.split(line.strip().rstrip(";"))
    except ValueError:
        return []
    if (
        len(words) == 3
        and words[0].rpartition("/")[2] in ("sh", "bash")
        and words[1] in ("-c", "-lc")
    ):
        return _command(words[2])
    return words[1:] if words[:1] == ["exec"] else words


def _content(name: str, content: str) -> object:
    if not name.endswith(".ini"):
        return content.split()
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(content)
    except configparser.Error:
        return None
    return {section: dict(parser[section]) for section in parser}
