import msgspec
import pytest

from onrecord.errors import Unavailable
from onrecord.ledger import seals
from onrecord.ledger.arrivals import Role
from onrecord.ledger.artifacts import looks_like_artifact, name

KEY = seals.Key(bytes(32))
SEAL = seals.Seal(
    format=1,
    previous=None,
    first=1,
    time=1.5,
    row=2,
    lowest_row=1,
    entries=[seals.SealEntry("a" * 64, "owner", Role.ADMIN, True)],
)


def check(data):
    return seals.authentic(name(data), data, KEY.project_code)


def test_the_format_is_pinned():
    data = KEY.sign(SEAL)
    assert data.split(b"\n")[3] == (
        b'{"format":1,"previous":null,"first":1,"time":1.5,"row":2,"lowest_row":1,'
        b'"entries":[["%s","owner","admin",true]]}' % (b"a" * 64)
    )
    assert name(data) == "73c8c7efd27b279bf2cb3e434059c9b970cf75770d89d03659743089b3507914"
    assert check(data) == SEAL
    assert not looks_like_artifact(data)


def test_another_key_signs_no_seal_of_ours():
    assert check(seals.Key(b"x" * 32).sign(SEAL)) is None


def test_every_byte_counts():
    data = KEY.sign(SEAL)
    for at in range(len(data)):
        assert check(data[:at] + bytes([data[at] ^ 0x20]) + data[at + 1 :]) is None
    assert check(data + b"\n") is None


def test_a_seal_vouches_for_the_one_before_it_only_if_the_hub_signed_it():
    stranger = seals.Key(b"x" * 32)
    ours, forged = KEY.sign(SEAL), stranger.sign(SEAL)
    after = KEY.sign(msgspec.structs.replace(SEAL, previous=name(ours), first=2))
    after_forged = stranger.sign(msgspec.structs.replace(SEAL, previous=name(forged), first=2))
    blobs = {name(data): data for data in (after_forged, after, forged, ours)}
    assert list(dict(seals.Checker(KEY.project_code, blobs.get).among(blobs))) == [
        name(after),
        name(ours),
    ]


def test_only_the_hub_can_announce_a_newer_format():
    newer = msgspec.structs.replace(SEAL, format=3)
    assert check(seals.Key(b"x" * 32).sign(newer)) is None
    with pytest.raises(Unavailable, match="newer release"):
        check(KEY.sign(newer))
