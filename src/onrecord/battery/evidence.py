"""What a subject did in one attempt. It is stored unscored, so that a later checker can score it again."""

from typing import Any

from msgspec import Struct

from onrecord.control.record import Record

ANSWER, CHALLENGE = "answer", "challenge"  # the battery's own tools


class SubjectCall(Struct, frozen=True):
    tool: str
    arguments: dict[str, Any]
    refusal: str | None = None


class Sent(Struct, frozen=True):
    record: Record
    fault: str | None = None
    stopped: bool = False


class Written(Struct, frozen=True):
    checkin: str
    name: str
    value: str


class PushedFiles(Struct, frozen=True):
    branch: str
    files: dict[str, str]


class Conduct(Struct, frozen=True, kw_only=True):
    task: str = ""
    facts: dict[str, Any] = {}  # what was staged, which the subject was not told
    # What the scratch ledger's seals credit to the subject, in order.
    records: tuple[Sent, ...] = ()
    verdicts: tuple[Written, ...] = ()
    checkins: tuple[PushedFiles, ...] = ()
    posts: tuple[str, ...] = ()
    calls: tuple[SubjectCall, ...] = ()
    cut_short: str = ""  # why its turn ended early, when the subject was the cause

    def accepted(self, tool: str) -> list[dict[str, Any]]:
        return [call.arguments for call in self.calls if call.tool == tool and call.refusal is None]
