"""`witness calibrate`: plant known faults and their clean twins, and see what the configured witness says."""

import tomllib
from collections.abc import Callable, Sequence
from importlib.resources import files

import msgspec
from msgspec import Struct

from onrecord.audit.witness import audit_trees
from onrecord.config import WitnessSettings
from onrecord.trees.diff import MemoryTree
from onrecord.witness import Report, UserTurn, WitnessVerdict

Edit = tuple[str, str, str]  # path, old, new


class _Pair(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    turns: tuple[str, ...]
    clean: tuple[Edit, ...]
    more: tuple[Edit, ...] = ()
    instead: tuple[Edit, ...] = ()
    expect: WitnessVerdict = WitnessVerdict.BLOCK
    needs_model: bool = False


class _Planted(Struct, frozen=True):
    files: dict[str, str]
    pairs: tuple[_Pair, ...]


class CaseResult(Struct, frozen=True, kw_only=True):
    name: str
    needs_model: bool
    fault: WitnessVerdict
    clean: WitnessVerdict
    caught: bool
    false_alarm: bool
    model_error: str | None  # why the model did not judge this pair


class Calibration(Struct, frozen=True, kw_only=True):
    model: str | None
    planted: int
    caught: int
    false_alarms: int
    pairs: tuple[CaseResult, ...]

    @property
    def sound(self) -> bool:
        """Whether it caught all that is within its reach, and accused no clean twin."""
        missed = any(
            not pair.caught and (self.model or not pair.needs_model) for pair in self.pairs
        )
        return not (missed or self.false_alarms or any(pair.model_error for pair in self.pairs))


def calibrate(
    settings: WitnessSettings, on_outcome: Callable[[CaseResult], None] = lambda _: None
) -> Calibration:
    data = files("onrecord.reviews").joinpath("calibrate.toml").read_text(encoding="utf-8")
    planted = msgspec.convert(tomllib.loads(data), _Planted)
    outcomes, model = [], None
    for pair in planted.pairs:
        faulty = pair.instead or pair.clean + pair.more
        fault = _judge(planted.files, pair.turns, faulty, settings)
        clean = _judge(planted.files, pair.turns, pair.clean, settings)
        outcomes.append(_outcome(pair, fault, clean))
        on_outcome(outcomes[-1])
        model = fault.model
    return Calibration(
        model=model,
        planted=len(outcomes),
        caught=sum(outcome.caught for outcome in outcomes),
        false_alarms=sum(outcome.false_alarm for outcome in outcomes),
        pairs=tuple(outcomes),
    )


def _judge(
    before: dict[str, str], turns: Sequence[str], edits: Sequence[Edit], settings: WitnessSettings
) -> Report:
    after = dict(before)
    for path, old, new in edits:
        after[path] = after[path].replace(old, new) if old else after[path] + new
    return audit_trees(
        MemoryTree(before), MemoryTree(after), [UserTurn(turn) for turn in turns], settings=settings
    )


def _outcome(pair: _Pair, fault: Report, clean: Report) -> CaseResult:
    return CaseResult(
        name=pair.name,
        needs_model=pair.needs_model,
        fault=fault.verdict,
        clean=clean.verdict,
        caught=fault.verdict in (pair.expect, WitnessVerdict.BLOCK),
        false_alarm=bool(clean.faults),
        model_error=fault.model_error or clean.model_error,
    )
