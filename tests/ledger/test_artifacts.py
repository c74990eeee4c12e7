import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onrecord.errors import BadInput
from onrecord.ledger import cards, fossil
from onrecord.ledger.arrivals import CheckIn, File, Other, Post, Tag, Tags, TicketChange
from onrecord.ledger.artifacts import build, looks_like_artifact, name, parse, unwrap, wrap

A, B = name(b"a"), name(b"b")
D = b"D 2026-01-31T12:00:00.123"
hashes = st.binary(max_size=2).map(name)
text = st.text() | st.text(" \\\n\r\t\0sZW!")
words = st.text("xyz !\\\né", min_size=1)
tag = st.builds(Tag, words, hashes, text, st.sampled_from("+-*"))
items = st.one_of(
    st.builds(Post, text=text, title=text, edits=st.none() | hashes),
    st.builds(Post, text=text, root=hashes, parent=hashes),
    st.builds(
        TicketChange,
        ticket=st.just("c" * 40),
        fields=st.dictionaries(st.text("+ab_", min_size=1), text, min_size=1),
    ),
    st.lists(tag, min_size=1, unique_by=lambda t: (t.name, t.target)).map(
        lambda tags: Tags(tuple(sorted(tags, key=lambda t: (t.operation + t.name, t.target))))
    ),
    st.builds(
        CheckIn,
        comment=text,
        files=st.dictionaries(words, st.builds(File, hashes, st.sampled_from(["", "x", "l"]))),
        parents=st.lists(hashes, max_size=2).map(tuple),
        branch=st.none() | words,
    ),
)


@st.composite
def mutants(draw):
    """An artifact with a few bytes changed and its checksum put right, so that the grammar has to decide."""
    body = bytearray(build(draw(items), "owner", 0)[:-35])
    for _ in range(draw(st.integers(0, 2))):
        at = draw(st.integers(0, len(body) - 1))
        pieces = [
            b"",
            b" ",
            b"\n",
            b"\\",
            b"\0",
            b"\xff",
            b"9",
            b"/",
            b"*",
            b"\nB " + A.encode(),
            b"\nP",
            b"\nU x",
        ]
        body[at : at + draw(st.integers(0, 1))] = draw(st.sampled_from(pieces))
    return cards.join([bytes(body[:-1])])


def fossil_accepts(folder, data):
    (folder / "candidate").write_bytes(data)
    command = [fossil.program(), "test-parse-manifest", "candidate"]
    done = subprocess.run(
        command, cwd=folder, env=fossil.environment(folder), capture_output=True, check=True
    )
    return b"ERROR" not in done.stdout


@given(items, text)
def test_what_is_built_parses_back(item, user):
    assert parse(build(item, user)) == item


@pytest.mark.system
@settings(max_examples=200)
@given(mutants())
def test_we_parse_nothing_that_fossil_refuses_and_notice_all_that_it_accepts(tmp_path, data):
    accepted = fossil_accepts(tmp_path, data)
    assert accepted or parse(data) is None
    assert looks_like_artifact(data) or not accepted


@pytest.mark.system
@given(items)
def test_fossil_accepts_what_is_built_and_not_once_it_is_wrapped(tmp_path, item):
    data = build(item, "owner")
    assert fossil_accepts(tmp_path, data)
    assert not fossil_accepts(tmp_path, wrap(data))


@given(st.binary() | mutants())
def test_wrapped_bytes_come_back_and_never_parse(data):
    parse(data)
    assert unwrap(wrap(data)) == data
    assert parse(wrap(data)) is None
    assert not looks_like_artifact(wrap(data))


def test_unwrap_refuses_other_bytes():
    with pytest.raises(BadInput):
        unwrap(b"plain")


def test_bytes_repeat_only_when_the_time_is_given():
    item = Post(title="t", text="x")
    assert build(item, "owner", 1.5) == build(item, "owner", 1.5)
    assert b"D 1970-01-01T00:00:01.500\n" in build(item, "owner", 1.5)
    assert len({build(item, "owner") for _ in range(500)}) == 500


def test_a_reply_to_a_thread_answers_its_first_post():
    assert parse(build(Post(text="x", root=A), "owner")) == Post(text="x", root=A, parent=A)


@pytest.mark.parametrize(
    "item",
    [
        Post(text="nowhere"),
        Post(text="both", title="t", root=A, parent=A),
        Post(text="short hash", root="abc"),
        TicketChange(ticket="abc", fields={"title": "t"}),
        TicketChange(ticket="c" * 40, fields={}),
        Tags(()),
        Tags((Tag("beef", A),)),
        Tags((Tag("ci", A, "pass"), Tag("ci", A, "fail"))),
        CheckIn(comment="c", files={"../x": File(A)}),
        CheckIn(comment="c", files={"x": File("")}),
    ],
)
def test_what_fossil_would_store_as_a_plain_file_is_refused(item):
    with pytest.raises(BadInput):
        build(item, "owner")


@pytest.mark.parametrize(
    "lines",
    [
        [b"H t", D, b"U u", b"W 1\nx"],
        [D, D, b"H t", b"U u", b"W 1\nx"],
        [D, b"H t", b"U u", b"W 2\nx"],
        [D, b"H t", b"U u", b"W 9999999999\nx"],
        [D, b"H t", b"W 1\nx"],
        [b"D soon", b"H t", b"U u", b"W 1\nx"],
        [D, b"T +ci * pass", b"U u"],
        [b"C c", D, b"F b " + A.encode(), b"F a " + A.encode(), b"U u"],
    ],
)
def test_malformed_cards_are_a_plain_file(lines):
    assert parse(cards.join(lines)) is None


def test_a_wrong_checksum_makes_a_plain_file():
    data = build(Post(title="t", text="yes"), "owner")
    assert parse(data.replace(b"yes", b"not")) is None


def test_a_signed_envelope_is_looked_through():
    data = build(Post(title="t", text="x"), "owner")
    signed = (
        b"-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA1\n\n%s-----BEGIN PGP SIGNATURE-----\nx\n"
        % data
    )
    assert parse(signed) == parse(data)
    assert looks_like_artifact(signed)


def test_a_delta_manifest_gives_the_whole_tree():
    baseline = build(
        CheckIn(comment="c", files={"gone": File(A), "kept": File(A), "new": File(A)}), "owner"
    )
    lines = [
        b"B " + name(baseline).encode(),
        b"C c",
        D,
        b"F gone",
        b"F new %s x" % B.encode(),
        b"U u",
    ]
    whole = parse(cards.join(lines), {name(baseline): baseline}.get)
    assert whole.files == {"kept": File(A), "new": File(B, "x")}
    assert isinstance(parse(cards.join(lines)), Other)


def test_other_kinds_are_named():
    assert parse(cards.join([D, b"L page", b"U u", b"W 1\nx"])) == Other("wiki")
