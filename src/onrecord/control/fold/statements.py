"""Messages that state a fact and drive no run."""

from msgspec.structs import replace

from onrecord import text
from onrecord.control import record as records
from onrecord.control.fold.entry import Folding
from onrecord.control.messages import Account, NodeStatement, Note, Notice, Speech, Template
from onrecord.control.state import NoteRow, Person, Unanswered
from onrecord.ledger.arrivals import Role


def post(entry: Folding, speech: Speech) -> None:
    entry.log("post", speech.text)


def node(entry: Folding, statement: NodeStatement) -> None:
    entry.require(Role.NODE, "statements of what they enforce")
    entry.state.name(entry.sender, statement)
    entry.log("node", statement.problem or f"enforces {', '.join(statement.restrictions)}")


def template(entry: Folding, sent: Template) -> None:
    entry.require(Role.ADMIN, "templates")
    records.check_name(sent.name, "A template's name")
    defaults = records.given(sent.defaults)
    records.read(defaults)
    if sent.withdrawn:
        entry.state.forget(Template, sent.name)
    else:
        entry.state.name(sent.name, replace(sent, defaults=defaults))
    entry.log("template", f"{sent.name} withdrawn" if sent.withdrawn else sent.name)


def account(entry: Folding, sent: Account) -> None:
    entry.require(Role.ADMIN, "changes to users")
    if sent.role in set(Role):
        entry.state.name(sent.name, Person(Role(sent.role)))
    if sent.role != Role.NODE:
        entry.state.forget(NodeStatement, sent.name)
    entry.log("user", f"{sent.name}: {sent.role}")


def notice(entry: Folding, sent: Notice) -> None:
    entry.require(Role.NODE, "notices")
    entry.state.forget(Unanswered, sent.about)
    entry.log("notice", sent.reason)


def note(entry: Folding, sent: Note) -> None:
    row = NoteRow(
        position=entry.arrival.position,
        hash=entry.arrival.hash,
        time=entry.time,
        sender=entry.sender,
        role=entry.role,
        key=sent.key,
        body=sent.body,
    )
    entry.state.save_note(sent.topic, row)
    body = sent.body if isinstance(sent.body, dict) else {}
    said = text.cut(f"{sent.topic}: {body.get('summary') or sent.key}", 400)
    entry.log("violation" if body.get("violation") is True else "note", said)
