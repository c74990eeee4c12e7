"""`onrecord ui`: the routes, on loopback.

A form posts to its own page. An open page asks for itself again each second with its ETag, which costs next to nothing
until the ledger or a live run moves. Tools block, so they run on worker threads.
"""

import asyncio
import os
import socket
import threading
import time
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, quote

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec.structs import replace

from onrecord import limits, text
from onrecord.errors import BadInput, CheckFailed, Denied, OnrecordError, Unavailable
from onrecord.node import local
from onrecord.tools import ignored_files, reading
from onrecord.tools.caller import Caller
from onrecord.web import actions, pages, render, run
from onrecord.web.access import PageAccess
from onrecord.web.pages import Refusal, Visit

Page = Callable[[Visit], str]
Action = Callable[[Visit, actions.Form], str]
ROUTES: dict[str, tuple[Page, Action | None]] = {
    "/": (pages.run_list, None),
    "/runs/{name}": (pages.one_run, actions.on_run),
    "/queue": (pages.queue, actions.on_offer),
    "/violations": (pages.violation_list, None),
    "/loops": (pages.loops, None),
    "/sample": (pages.sample, actions.on_sample),
    "/activity": (pages.activity, None),
    "/nodes": (pages.nodes, None),
}
_STATUSES: dict[type[Exception], int] = {Denied: 403, CheckFailed: 409, Unavailable: 503}
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # under no-referrer, a form's Origin is "null"
    "X-Content-Type-Options": "nosniff",
}
_SETTLE_EVERY = 5.0  # seconds
_REDRAW_EVERY = 30  # seconds: ages and offers move with the clock
_LARGEST_FORM = 4 * limits.REQUEST  # room for its encoding


def serve(
    caller: Caller, port: int, on_ready: Callable[[str], None], stop: threading.Event
) -> None:
    """Serve until `stop` is set. `on_ready` gets the address, with its token."""
    try:
        listener = _listen(port) if port else _listen_as_before(caller.folder / "ui-port")
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise BadInput(
            f"Port {port} cannot be used: {cause}.", "Choose another, or leave out --port."
        ) from None
    with listener:
        site = Site(caller, PageAccess(listener.getsockname()[1]))
        asyncio.run(_serve(site, listener, on_ready, stop))


def _listen(port: int) -> socket.socket:
    return socket.create_server(("127.0.0.1", port))


def _listen_as_before(note: Path) -> socket.socket:
    """A browser keeps open pages and unsent text by port, so a restart takes the last one if it is free."""
    with suppress(OSError, ValueError, OverflowError):
        return _listen(int(note.read_text()))
    listener = _listen(0)
    with suppress(OSError):  # a full disk must not keep the pages from opening
        note.write_text(str(listener.getsockname()[1]))
    return listener


async def _serve(
    site: "Site", listener: socket.socket, on_ready: Callable[[str], None], stop: threading.Event
) -> None:
    runner = web.AppRunner(site.application(), access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        on_ready(site.access.url)
        while not stop.is_set():
            await asyncio.sleep(0.1)
    finally:
        await runner.cleanup()


class Site:
    def __init__(self, caller: Caller, access: PageAccess) -> None:
        self.caller, self.access = caller, access
        self._settling, self._settled = threading.Lock(), float("-inf")

    def application(self) -> web.Application:
        @web.middleware
        async def guarded(request: web.Request, handler: Handler) -> web.StreamResponse:
            response = await self._answer(request, handler)
            response.headers.update(
                _HEADERS | {"Content-Security-Policy": render.policy(served=True)}
            )
            return response

        application = web.Application(middlewares=[guarded], client_max_size=_LARGEST_FORM)
        for path, (page, action) in ROUTES.items():
            application.router.add_get(path, self._reader(page))
            if action:
                application.router.add_post(path, self._actor(page, action))
        application.router.add_get("/runs/{name}/file", self._ignored_file)
        return application

    async def _answer(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            self.access.check(request)
        except Denied as error:
            return _html(render.page("problem.html", served=False, error=error), 403)
        try:
            response = await handler(request)
        except OnrecordError as error:
            response = self._problem(request, error, _STATUSES.get(type(error), 400))
        except web.HTTPRequestEntityTooLarge:
            large = BadInput(
                f"That is over the limit of {limits.REQUEST // limits.MB} MB.",
                "Go back and shorten it.",
            )
            response = self._problem(request, large, 413)
        except web.HTTPClientError as error:
            response = self._problem(
                request, BadInput("There is no such page.", "Choose one above."), error.status
            )
        if "token" in request.query:
            response.set_cookie(
                self.access.cookie, self.access.token, httponly=True, samesite="Strict"
            )
        return response

    def _reader(self, page: Page) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def read(request: web.Request) -> web.Response:
            return await asyncio.to_thread(
                self._read, page, self._visit(request), request.headers.get("If-None-Match")
            )

        return read

    def _actor(
        self, page: Page, action: Action
    ) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def act(request: web.Request) -> web.Response:
            fields = parse_qsl((await request.read()).decode(errors="replace"))
            form = {key: value.replace("\r\n", "\n") for key, value in fields}
            return await asyncio.to_thread(self._act, page, action, self._visit(request), form)

        return act

    def _read(self, page: Page, visit: Visit, seen: str | None) -> web.Response:
        self._keep_up()
        progress = ""
        if visit.name:
            try:
                so_far = run.under_way(self.caller, reading.find_run(self.caller, visit.name).id)
                progress = str(zlib.crc32(msgspec.json.encode(so_far)))
            except BadInput as error:
                return _html(visit.page("problem.html", error=error), 404)
        version = f'"{self.caller.index.catch_up()}-{progress}-{time.time() // _REDRAW_EVERY:.0f}"'
        response = web.Response(status=304) if seen == version else _html(page(visit))
        response.headers["ETag"] = version
        return response

    def _act(self, page: Page, action: Action, visit: Visit, form: actions.Form) -> web.Response:
        try:
            self.caller.sync()
            return web.Response(status=303, headers={"Location": action(visit, form)})
        except OnrecordError as error:
            refusal = Refusal(error=error, form=form)
        except OSError as error:
            refusal = Refusal(error=OnrecordError(str(error)), form=form)
        status = _STATUSES.get(type(refusal.error), 400)
        return _html(page(replace(visit, refusal=refusal)), status)

    async def _ignored_file(self, request: web.Request) -> web.Response:
        """Only ever as a download: shown at this address, an agent's HTML would be one of our pages."""
        visit = self._visit(request)
        path = visit.query.get("path", "")
        content = await asyncio.to_thread(ignored_files.content, self.caller, visit.name, path)
        saved_as = quote(path.rpartition("/")[2], safe="")
        return web.Response(
            body=content,
            content_type="application/octet-stream",
            headers={"Content-Disposition": f"attachment; filename*=UTF-8''{saved_as}"},
        )

    def _keep_up(self) -> None:
        """Take in what others wrote, and answer for crashed runs as any command does."""
        with suppress(Unavailable):  # what is already sealed can still be read
            self.caller.sync()
        is_due = time.monotonic() > self._settled + _SETTLE_EVERY
        if is_due and self._settling.acquire(blocking=False):
            try:
                local.settle(self.caller)
            finally:
                self._settled = time.monotonic()
                self._settling.release()

    def _visit(self, request: web.Request) -> Visit:
        query = {
            key: text.well_formed(value) for key, value in request.query.items() if key != "token"
        }
        return Visit(
            caller=self.caller,
            path=request.path,
            query=query,
            name=request.match_info.get("name", ""),
        )

    def _problem(self, request: web.Request, error: OnrecordError, status: int) -> web.Response:
        return _html(self._visit(request).page("problem.html", error=error), status)


def _html(page: str, status: int = 200) -> web.Response:
    return web.Response(
        body=page.encode(errors="replace"), status=status, content_type="text/html", charset="utf-8"
    )
