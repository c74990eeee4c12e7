"""The parsing on which stored messages depend. The digests are of what release 0.1.0 answers: never update them."""

import hashlib
import itertools
import json

import msgspec
import pytest

from onrecord import limits, spelling
from onrecord.control import authority, format1, messages
from onrecord.control import record as records
from onrecord.errors import BadInput
from onrecord.ledger import artifacts
from onrecord.ledger.arrivals import Post
from tests.support import ROOT

NUMBERS = (
    "",
    "0",
    "1",
    "90",
    "1.5",
    ".5",
    "5.",
    "1,5",
    "1_000",
    "1e3",
    "-1",
    "+1",
    "٣",
    "a",
    "9" * 20,
)
GAPS = ("", " ", "  ", "\t", "\u00a0", "-")
TIME_UNITS = (
    "", "us", "ms", "s", "sec", "secs", "Second", "seconds", "m", "M", "min", "mins", "minute", "minutes", "min.",
    "h", "hr", "hrs", "hour", "hours", "d", "day", "days", "w", "wk", "week", "weeks", "mo", "month", "y", "year",
    "h30", "h30m", "h 30 m", "h, 30m", "h and 30m", ":30", ":00:00",
)  # fmt: skip
SIZE_UNITS = (
    "",
    "b",
    "k",
    "K",
    "kb",
    "KiB",
    "ki",
    "m",
    "MB",
    "mib",
    "G",
    "gig",
    "t",
    "TB",
    "p",
    "bytes",
    "%",
)
HOSTS = (
    "pypi.org",
    "PyPI.org.",
    "*.a.org",
    "*",
    "a.*.org",
    ".a.org",
    "::1",
    "[::1]",
    "10.0.0.0/8",
    "bü.de",
    "u@a",
    "",
)
WORDS = (
    "claude",
    " Claude\n",
    "CLAUDE",
    "claud",
    "claude-code",
    "cla ude",
    "ｃlaude",
    "'claude'",
    "",
)
VALUES = (
    None, True, 0, 1, 1.0, 2.5, "", "1", "yes", " No ", "TRUE", "on", "off", "y", "null", "any", "a, b", "a/../b",
    "/a//b/", "2030-01-31", "2030-01-31 12:00+01:00", "31/01/2030", "tomorrow", [], ["a", "a"], [1], {},
    {"file": "a"}, {"File": "a"}, {"own-thread": "yes"}, {"Wall": 60, "turns": "3"}, {"disk": None}, [{"text": "a"}],
)  # fmt: skip


def joined(*parts):
    return map("".join, itertools.product(*parts))


def as_record(fields):
    record = records.complete(
        format1.record_fields({"runner": "claude", "objective": "x"} | fields), "me"
    )
    old = msgspec.convert(msgspec.to_builtins(record), dict)
    kept = {name: old[name] for name in format1.Record.__struct_fields__}
    kept["budget"] = {
        name: old["budget"][name] for name in ("wall", "turns", "tokens", "disk", "memory")
    }
    kept["words"] = [turn.text for turn in record.words]
    return kept


def as_message(post):
    message = messages.decode(post, 1)
    return type(message).__name__, getattr(message, "run", None)


CASES = {
    "seconds": (
        spelling.seconds,
        [*joined(NUMBERS, GAPS, TIME_UNITS), "PT1H", "never", 90, 0.5],
        "9cee28edc75c3545",
    ),
    "duration": (
        spelling.duration,
        [0.001, 0.5, 59, 60, 90, 3600, 5400, 86400, 604800],
        "ebf5579db3a96bc9",
    ),
    "size": (
        spelling.size,
        [*joined(NUMBERS, GAPS, SIZE_UNITS), "unlimited", 5],
        "6c0a5f0a08c652e1",
    ),
    "hosts": (
        lambda host: as_record({"network": [host]})["network"],
        list(
            joined(
                ("", " ", "https://", "//"),
                HOSTS,
                ("", ":443", ":0", ":65536", ":*"),
                ("", "/", "/a"),
            )
        ),
        "ba5b66dc7a4648cb",
    ),
    "choices": (
        lambda word: spelling.choose(word, format1.RUNNERS, "No"),
        WORDS,
        "80cf6323ad67c795",
    ),
    "records": (
        as_record,
        [
            {spell(name): value}
            for name in format1.Record.__struct_fields__
            for spell in (
                str,
                lambda name: name.upper().replace("_", "-"),
                lambda name: name.replace("_", " ") + "s",
            )
            for value in VALUES
        ],
        "a9fbc55fcee1ebd3",
    ),
    "messages": (
        as_message,
        list(
            joined(
                ("", "\ufeff", "Stop ", "Stop\r\n", "Stop\r", "```json\n", "\u00a0"),
                ('{"onrecord": ', '{"OnRecord":', "{'onrecord': ", "{“onrecord”: ", "{onrecord: "),
                ("1", '"1"', "1.0", "true", '" 1"', "2"),
                (
                    ', "type": "stop"',
                    ', "Type": " STOP", "Run": "a"',
                    ', "type": "stop",',
                    ', "type": "halt"',
                ),
                ("}", "}\n```", "} }"),
            )
        ),
        "86018414a81e6aa3",
    ),
}


def digest(parse, inputs):
    answers = []
    for given in inputs:
        try:
            answers.append(parse(given))
        except BadInput:
            answers.append("refused")
    return hashlib.sha256(json.dumps(answers).encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", CASES)
def test_every_spelling_means_what_it_meant(name):
    parse, inputs, golden = CASES[name]
    assert digest(parse, inputs) == golden


@pytest.mark.parametrize(
    ("stored", "read"),
    [
        (b"\xff\xfea\0", "\ufffd\ufffda\0"),
        (b"\xe9\r\nb", "\ufffd\r\nb"),
        (b"\xef\xbb\xbfa", "\ufeffa"),
    ],
)
def test_a_posts_bytes_are_utf_8_and_nothing_is_guessed(stored, read):
    filler = "@" * len(stored)
    cards = (
        artifacts.build(Post(text=filler, title="t"), "me")
        .rpartition(b"Z ")[0]
        .replace(filler.encode(), stored)
    )
    assert artifacts.parse(cards + b"Z %s\n" % hashlib.md5(cards).hexdigest().encode()).text == read


def test_the_limits_that_decide_whether_a_message_counts():
    assert (limits.REQUEST, limits.RECORD, limits.OFFER, authority.RUNS_PER_AGENT) == (
        2**20,
        2**21,
        3600,
        20,
    )


def test_control_does_not_parse_as_settings_do():
    for path in (ROOT / "src" / "onrecord" / "control").rglob("*.py"):
        imports = [line for line in path.read_text().splitlines() if "from onrecord" in line]
        assert not [line for line in imports if "config" in line or "hosts" in line], path
