"""Codex: `codex app-server`, JSON-RPC both ways. Unlike `codex exec`, it reports folders and subagents' commands.

Receipts come from Codex's own items, never from the tool output in the conversation, which the model's script writes.
Its own sandbox is off, since commands that it refuses vanish from the events; the box takes its place.
"""

import re
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from onrecord import limits, text
from onrecord.agents import endpoint
from onrecord.agents.boxed import TurnEnded
from onrecord.agents.codex import belongings
from onrecord.agents.codex import home as codex_home
from onrecord.agents.codex.question import answer
from onrecord.agents.codex.route import Provider
from onrecord.agents.home import Home
from onrecord.agents.mcp_servers import ServerEntry
from onrecord.agents.program import Json, Program
from onrecord.agents.question import ModelReply, OnCall, Question
from onrecord.agents.session import Launch
from onrecord.box.environment.absences import Absence
from onrecord.box.plan import MODEL_URL
from onrecord.environment import Environment
from onrecord.logs import places
from onrecord.logs.calls import Calls, mapping
from onrecord.logs.codex_calls import receipt_from
from onrecord.turn import Kind, Receipt, Source, State

_OPEN, _TURN, _STEER = 2, 3, 4  # ids of our requests
_NO_COMMAND = "\x03\x04\r\n "  # keys that start nothing when typed into a shell
_UNWANTED = ["item/agentMessage/delta", "item/reasoning/summaryTextDelta", "turn/diff/updated"]
_SPELLINGS = {
    "exitCode": "exit_code",
    "aggregatedOutput": "aggregated_output",
    "agentsStates": "agents_states",
    "contentItems": "content_items",
}
_STATUS = re.compile(
    r"(?:unexpected status|exceeded retry limit, last status:) (\d{3})[^:]{0,40}:? ?"
)
_STATUSES = {
    "unauthorized": 401,
    "rateLimitExceeded": 429,
    "internalServerError": 500,
    "serverOverloaded": 503,
}


class Runner(Program):
    name, title, package = "codex", "Codex", "@openai/codex"

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self.calls = Calls(Source.REPORTED)
        self._provider = Provider()
        access = self._provider.for_box(sign_in=launch.sign_in)
        self.endpoint, self._sign_in = access.endpoint, access.sign_in
        self.secrets = self.endpoint.secrets
        self._opened = False
        self._request = self._aside = self._begun = ""
        self._replied = False
        self._commentary: list[str] = []
        self._turn = ""  # the main thread's latest
        self._steering: list[str] = []  # sent into that turn, and not yet answered
        self._working: set[str] = set()  # threads with a turn under way
        self._subagents: dict[str, str] = {}  # a thread -> the call that set it working
        self._failures: dict[str, int] = {}  # of each thread's current request to the model
        self._totals: dict[str, int] = {}  # each thread's tokens

    @classmethod
    def credentials(cls) -> tuple[bool, bool]:
        provider = Provider()
        has_key = provider.name != "openai" or provider.openai_key() is not None
        return has_key, (places.codex_home() / "auth.json").exists()

    @classmethod
    def question_route(cls, name: str, question: Question | None) -> endpoint.Route:
        return Provider().unboxed()

    @classmethod
    def answer(cls, name: str, question: Question, on_call: OnCall) -> ModelReply:
        return answer(question, on_call)

    def locate(self, real: Path) -> tuple[Path, Path]:
        return codex_home.native(real) or super().locate(real)

    @classmethod
    def known_servers(cls, project: Path | None) -> dict[str, ServerEntry]:
        return belongings.servers(project)

    @classmethod
    def absences(cls, project: Path, environment: Environment) -> Iterator[Absence]:
        yield from super().absences(project, environment)
        yield from belongings.absences()

    def furnish(self, home: Home) -> None:
        codex_home.furnish(home, self.launch, self._provider, self._sign_in, self.servers)
        if self.servers:  # their settings may hold credentials
            self.cleanup.callback(home.remove, ".codex/config.toml")
        if self._sign_in:
            self.cleanup.callback(home.remove, ".codex/auth.json")

    def command(self) -> tuple[list[str], dict[str, str]]:
        return ["app-server", *(f"--disable={name}" for name in codex_home.ALWAYS_OFF)], {}

    def start(self) -> None:
        super().start()
        launch = self.launch
        wishes = {"experimentalApi": True, "optOutNotificationMethods": _UNWANTED}
        client = {"name": "onrecord", "version": "1"}
        self.send(id=1, method="initialize", params={"clientInfo": client, "capabilities": wishes})
        self.send(method="initialized")
        thread = {
            "cwd": str(self.plan.cwd),
            "approvalPolicy": "never",
            "sandbox": "read-only",
            "model": launch.model,
            "developerInstructions": launch.instructions or None,
        }
        if launch.resume:
            self.send(
                id=_OPEN,
                method="thread/resume",
                params={**thread, "threadId": launch.resume, "excludeTurns": True},
            )
        else:
            self.send(id=_OPEN, method="thread/start", params=thread)

    def begin(self, request: str) -> None:
        self._request, self._aside, self._begun, self._replied = request, "", "", False
        self._commentary.clear()
        if self._opened:
            self._start_turn([{"type": "text", "text": request}])

    def interject(self, words: str) -> None:
        self._steering.append(words)
        given = [{"type": "text", "text": words}]
        params = {"threadId": self.session, "expectedTurnId": self._turn, "input": given}
        self.send(id=_STEER, method="turn/steer", params=params)

    def _start_turn(self, given: list[Json]) -> None:
        # Full access is asked for here: asked for the thread, it makes Codex trust the project's own config.
        turn: Json = {
            "threadId": self.session,
            "input": given,
            "sandboxPolicy": {"type": "dangerFullAccess"},
        }
        if not self.launch.own_tools:
            turn["environments"] = []  # with none there is no shell, and no file tool
        self.send(id=_TURN, method="turn/start", params=turn)

    def take(self, event: Json) -> None:
        if "id" in event:
            self._answered(event)
            return
        params = event.get("params") or {}
        thread = params.get("threadId", "")
        match event.get("method"):
            case "item/started" | "item/completed" as method:
                self._item(thread, params["item"], done=method == "item/completed")
            case "item/commandExecution/outputDelta":
                self._printed(params["itemId"], params["delta"])
            case "item/commandExecution/terminalInteraction" if params["stdin"].strip(_NO_COMMAND):
                # Text typed into a running shell runs with no item of its own.
                self.calls.complete = False
            case "thread/tokenUsage/updated":
                self._count(thread, params["tokenUsage"])
            case "error" if params["willRetry"]:
                self._retrying(thread, *_fault(params["error"]))
            case "turn/started":
                if thread == self.session:
                    self._turn = params["turn"]["id"]
                self._working.add(thread)
            case "turn/completed":
                self._completed(thread, params["turn"])

    def _answered(self, event: Json) -> None:
        if "method" in event:
            self.send(id=event["id"], error={"code": -32601, "message": "Nobody is here to ask."})
        elif event["id"] == _STEER:
            words = self._steering.pop(0)
            if "error" in event:  # the turn had just ended
                self.begin(words)
            self._finish_if_idle()
        elif "error" in event:
            raise self.failed(None, str(event["error"].get("message")))
        elif event["id"] == _OPEN:
            self.session, self._opened = event["result"]["thread"]["id"], True
            self.begin(self._request)

    def _item(self, thread: str, item: Json, done: bool) -> None:
        subagent = None if thread == self.session else thread
        if not subagent and item["type"] not in ("agentMessage", "reasoning", "userMessage"):
            self.remark("\n\n".join(self._commentary))  # only a call shows that it was no reply
            self._commentary.clear()
        if item["type"] == "agentMessage":
            if done:
                self._said(thread, item)
        elif item["type"] == "subAgentActivity":
            if item["kind"] == "started" and not done:
                self._subagents[item["agentThreadId"]] = item["id"]
                self._working.add(item["agentThreadId"])
                begun = Receipt(
                    id=item["id"], kind=Kind.SUBAGENT, state=State.RUNNING, tool="spawn_agent"
                )
                self.note(replace(begun, command=item.get("agentPath"), subagent=subagent))
        elif receipt := receipt_from(_as_logged(item, done), Source.REPORTED, str(self.plan.cwd)):
            self.note(replace(receipt, subagent=subagent))

    def _said(self, thread: str, item: Json) -> None:
        if thread != self.session:
            if call := self.calls.get(self._subagents.get(thread, "")):
                self.calls.put(replace(call, output=item["text"]))
        elif item.get("delivery") == "async":
            # A way to speak past the reply. At most, it becomes the draft.
            self._aside = item["text"]
        elif item.get("phase") == "commentary":
            self._commentary.append(item["text"])
        else:
            self.draft = self._begun + item["text"]
            self._begun = f"{self.draft}\n\n" if item.get("phase") == "partial_answer" else ""

    def _printed(self, call: str, more: str) -> None:
        receipt = self.calls.get(call)
        if receipt and receipt.state is State.RUNNING and len(receipt.output) < limits.KB:
            self.calls.put(replace(receipt, output=text.cut(receipt.output + more, limits.KB)))

    def _count(self, thread: str, usage: Json) -> None:
        """Codex repeats a count, and restores a thread's total on a resume."""
        total, before = usage["total"]["totalTokens"], self._totals.get(thread)
        self._totals[thread] = total
        if thread in self._working and total != before:
            self.has_answered, self._failures[thread] = True, 0
            self.spend(usage["last"]["totalTokens"] if before is None else total - before)

    def _completed(self, thread: str, turn: Json) -> None:
        self._working.discard(thread)
        finished = turn["status"] == "completed"
        if thread == self.session and not finished:
            error = turn.get("error") or {"message": f"its turn was {turn['status']}"}
            self._recover(thread, *_fault(error))
            return
        self._failures.pop(thread, None)
        if thread == self.session:
            self.draft, self._replied, self.has_answered = self.draft or self._aside, True, True
        elif call := self.calls.get(self._subagents.get(thread, "")):
            state = State.KILLED if turn["status"] == "interrupted" else State.EXITED
            self.note(replace(call, state=state, ok=finished))
        self._finish_if_idle()

    def _finish_if_idle(self) -> None:
        idle = self._replied and not (self._working or self._steering)
        self.finish_at = time.monotonic() if idle else None

    def _retrying(self, thread: str, status: int | None, said: str) -> None:
        if "reason: content_filter" in said:  # Codex takes it for a broken connection
            raise TurnEnded(endpoint.FILTERED)
        self._failures[thread] = self._failures.get(thread, 0) + 1
        self.retrying(self._failures[thread], status, said)

    def _recover(self, thread: str, status: int | None, said: str) -> None:
        """Codex gives up at the first 429 that has no Retry-After. A turn with no input carries on from there."""
        if status not in endpoint.BUSY:
            raise self.failed(status, said)
        self._retrying(thread, status, said)
        self.killed.wait(endpoint.backoff(self._failures[thread]))
        self._start_turn([])


def _as_logged(item: Json, done: bool) -> Json:
    """An item as Codex's logs spell it."""
    logged = {"status": "completed" if done else "inProgress"} | {
        _SPELLINGS.get(key, key): item[key] for key in item
    }
    if item["type"] == "fileChange":
        logged["changes"] = [
            {"path": change["path"], **change["kind"]} for change in item["changes"]
        ]
    return logged


def _fault(error: Json) -> tuple[int | None, str]:
    """The HTTP status behind an error, if there is one, and what was said."""
    said, info = error.get("additionalDetails") or error["message"], error.get("codexErrorInfo")
    if found := _STATUS.match(said):
        return int(found[1]), said[found.end() :].partition(f", url: {MODEL_URL}")[0]
    if said.startswith("rate limit exceeded"):  # it came inside a stream, which had begun with 200
        return 429, said
    for detail in mapping(info).values():
        if isinstance(detail, dict) and detail.get("httpStatusCode"):
            return detail["httpStatusCode"], said
    return _STATUSES.get(str(info)), said
