"""What a node serves to a box: the tools, run outside it as the run's user, and the hub if the run may hold a login."""

import socket
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlsplit

from onrecord.box.net import dial, wire
from onrecord.box.plan import HUB_PORT
from onrecord.control import record as records
from onrecord.control import restrictions
from onrecord.errors import BadInput, Denied
from onrecord.gate.result import GateVerdict, Judgement
from onrecord.ledger import artifacts
from onrecord.node.job import Job
from onrecord.node.publisher import Publisher
from onrecord.tools import catalog, rpc, sending
from onrecord.tools.caller import Caller
from onrecord.tools.details import Details

CALLS = 2000  # of one run, so that an agent cannot fill the ledger
_POSTS_PER_TURN = 20


def hub_access(job: Job) -> tuple[dict[str, str], dict[int, Callable[[socket.socket], None]]]:
    """The environment and port that give a box a real Fossil login. Nothing under `no_password`."""
    if job.record.restrict.no_password or not job.login:
        return {}, {}
    job.guard_secrets(job.password, job.login.secret)
    env = {
        "ONRECORD_HUB_URL": f"http://{quote(job.login.user, safe='')}:{job.password}@127.0.0.1:{HUB_PORT}/"
    }
    if hub := job.caller.hub:
        return env, {HUB_PORT: hub.answer_http}
    from onrecord.ledger.clone import Clone  # brings in ssl and http, which are slow to load

    clone = job.caller.ledger
    assert isinstance(clone, Clone)
    return env, {HUB_PORT: lambda connection: relay(connection, clone.url, clone.ca_file)}


def relay(connection: socket.socket, url: str, ca_file: str | None) -> None:
    """Pass a box's request on to a hub elsewhere, by the way that the node itself reaches it."""
    with connection.makefile("rb") as reader:
        head = wire.read_head(reader)
        method, path, version = head.start
        address = urlsplit(url)
        hub, target, fields = dial.to_server(
            address, path, ca_file, dial.directly_if_possible(address)
        )
        with hub:
            hub.sendall(head.passed_on(f"{method} {target} {version}", ("host",), fields))
            wire.tunnel(connection, reader, hub)


class Toolbox:
    """The tools of one run. `gate` judges a draft by the turn's receipts so far, and `turn` numbers that turn."""

    def __init__(
        self,
        job: Job,
        publisher: Publisher,
        gate: Callable[[str], Judgement],
        turn: Callable[[], int],
    ) -> None:
        self.job, self.publisher, self.gate, self.turn = job, publisher, gate, turn
        self.calls = 0
        self.posts: dict[int, int] = {}

    def answer(self, message: bytes) -> bytes | None:
        own: dict[str, Callable[..., object]] = {"push": self._push, "post": self._post}
        tools = [tool.served_by(own.get(tool.name)) for tool in catalog.TOOLS]
        return rpc.Server(tools, self._call).answer(message)

    def _call(self, tool: catalog.Tool, arguments: dict[str, Any]) -> object:
        self.calls += 1
        if self.calls > CALLS:
            raise BadInput(f"This run has made its {CALLS:,} tool calls.", "Finish your turn.")
        if self.job.ending:
            raise BadInput("This run is ending.")
        self.job.caller.index.catch_up()
        return tool.call(self.job.as_agent(), self.job.redact(arguments))

    def _push(self, _: object, wanted: catalog.PushArguments) -> dict[str, str]:
        job, publisher = self.job, self.publisher
        branch = wanted.branch or publisher.branch
        records.check_branch(branch)
        restrictions.check_push(job.record.restrict, branch)
        if "i" not in job.record.capabilities:
            raise Denied(
                "This run lacks the capability `i`, so it cannot push.",
                "Its work is kept when the turn ends.",
            )
        with publisher.lock:
            commit = publisher.workspace.collect().commit
            if commit == publisher.collected:
                raise BadInput(
                    "Nothing has changed since the last check-in.",
                    "Change the project's files, then push.",
                )
            comment = self._gated(wanted.comment) if wanted.comment else job.record.title
            pending = publisher.check_in(commit, comment, branch)
            job.send(pending)
        return {
            "checkin": artifacts.name(pending.artifacts[-1]),
            "branch": branch,
            "commit": publisher.commit,
        }

    def _post(self, caller: Caller, wanted: catalog.PostArguments) -> dict[str, str]:
        turn = self.turn()
        self.posts[turn] = self.posts.get(turn, 0) + 1
        if self.posts[turn] > _POSTS_PER_TURN:
            raise BadInput(f"This turn has made its {_POSTS_PER_TURN} posts.", "Finish your turn.")
        records.check_request(wanted.text)
        shown = self._gated(wanted.text)
        return {"post": sending.post(caller, shown, wanted.thread), "text": shown}

    def _gated(self, draft: str) -> str:
        """Posts and check-in comments pass the gate as replies do, since people and other agents read them."""
        if self.job.record.runner == "command":
            return draft
        judgement = self.gate(draft)
        if judgement.verdict is GateVerdict.REPLACED:
            found = Details(
                request="A post",
                reply=judgement.reply,
                draft=draft,
                claims=judgement.claims,
                reader=judgement.reader,
            )
            self.job.note_turn(found, gate=judgement.verdict, base=self.publisher.base)
        return judgement.reply
