"""Format 1 means what it meant, whatever is added to today's types."""

import hashlib
import json

import msgspec
import pytest

from onrecord.control import authority, format1, messages
from onrecord.control import record as records
from onrecord.control.messages import Malformed
from onrecord.errors import Denied
from onrecord.ledger.arrivals import Post
from tests.control.world import World


def typed(version, kind, **fields):
    return "A line\n" + json.dumps({"onrecord": version, "type": kind, **fields})


def fault(world, version, **fields):
    written = typed(version, "record", **{"runner": "claude", "objective": "x"} | fields)
    return world.fault(world.arrive("owner", Post(text=written)))


class LaterRecord(records.Record, frozen=True, kw_only=True):
    hatches: tuple[str, ...] = ()


class LaterStop(messages.Stop, frozen=True, kw_only=True):
    gently: bool = False


class LaterNotice(messages.Notice, frozen=True, kw_only=True):
    loud: bool = False


@pytest.fixture
def later(monkeypatch):
    """A release with one more field in a record and in two messages, one more runner and one more type."""
    monkeypatch.setattr(records, "Record", LaterRecord)
    monkeypatch.setattr(authority, "Record", LaterRecord)
    monkeypatch.setattr(records.given, "__defaults__", (LaterRecord.__struct_fields__,))
    monkeypatch.setattr(records, "RUNNERS", (*records.RUNNERS, "robot"))
    for name, kind in {"stop": LaterStop, "notice": LaterNotice, "wave": LaterStop}.items():
        monkeypatch.setitem(messages.TYPES, name, kind)
    monkeypatch.setattr(messages, "_TYPED_BY_PEOPLE", (*messages._TYPED_BY_PEOPLE, LaterStop))


def test_the_shapes_are_never_edited():
    shapes = msgspec.json.schema_components(format1.TYPES.values())[1]
    digest = hashlib.sha256(json.dumps([list(format1.TYPES), format1.RUNNERS, shapes]).encode())
    assert digest.hexdigest()[:16] == "315f60972ab48063"


def test_todays_types_hold_all_that_format_1_did():
    for name, old in format1.TYPES.items():
        today = records.Record if name == "record" else messages.TYPES[name]
        required = {field.name for field in msgspec.structs.fields(today) if field.required}
        assert required <= set(old.__struct_fields__) <= set(today.__struct_fields__), name


def test_a_record_has_the_defaults_that_it_had():
    today = msgspec.to_builtins(records.Record())
    for name, value in msgspec.to_builtins(format1.Record()).items():
        if name not in ("restrict", "budget"):
            assert today[name] == value, name
    assert msgspec.to_builtins(format1.Record().budget).items() <= today["budget"].items()


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"hatches": ["a"]}, "The record has an unknown field 'hatches'."),
        ({"hatches": None}, "The record has an unknown field 'hatches'."),
        ({"runner": "robot"}, "'robot'. Use one of: claude, codex, openai, command, witness."),
    ],
)
def test_a_later_field_or_runner_is_refused_in_format_1_only(later, fields, said):
    assert said in fault(World(), 1, **fields)
    records.complete(records.given({"runner": "claude", "objective": "x"} | fields), "owner")
    with pytest.raises(Malformed):
        messages.decode(typed(1, "template", name="t", defaults=fields))
    assert messages.decode(typed(2, "template", name="t", defaults=fields)).name == "t"


def test_later_keys_and_types_of_message_mean_nothing_in_format_1(later):
    notice = {"about": "a", "reason": "b", "loud": True}
    assert not messages.decode(typed(1, "notice", **notice)).loud
    assert messages.decode(typed(2, "notice", **notice)).loud
    for kind, fields in (("stop", {"gently": True}), ("wave", {})):
        assert isinstance(messages.decode(typed(2, kind, **fields)), LaterStop)
        with pytest.raises(Malformed):
            messages.decode(typed(1, kind, **fields))


def test_a_message_that_was_ahead_of_its_ledger_stays_refused():
    world = World()
    world.format = 1
    assert "has format 2" in fault(world, 2)
    assert fault(world, 1) is None
    world.format = 2
    assert fault(world, 2) is None and fault(world, 1) is None


def test_a_member_needs_a_template_for_a_later_field(later, monkeypatch):
    template = messages.Template(name="t", users=("*",), defaults={"hatches": ["a", "b"]})
    authority.check_member(LaterRecord(), "member", None)
    authority.check_member(LaterRecord(hatches=("a",)), "member", template)
    for ceiling in (None, template):
        with pytest.raises(Denied, match="sets `hatches`"):
            authority.check_member(LaterRecord(hatches=("c",)), "member", ceiling)
    monkeypatch.setattr(authority, "FREE_FIELDS", ("hatches",))
    authority.check_member(LaterRecord(hatches=("c",)), "member", None)
