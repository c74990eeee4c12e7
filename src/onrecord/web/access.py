"""Who may use the pages: the browser that was given this process's token, from the pages themselves.

Host is checked against DNS rebinding. A browser sends cookies to every port of a host, and counts them all as one site,
so the cookie alone does not show that a request came from our pages: Origin and Sec-Fetch-Site do.
"""

import hmac
import secrets

from aiohttp import web

from onrecord.errors import Denied

_OPEN_IT = "Open the address that `onrecord ui` printed. Each start has a new token."


class PageAccess:
    def __init__(self, port: int) -> None:
        self.token = secrets.token_urlsafe(32)
        self.cookie = f"onrecord-{port}"
        self.url = f"http://127.0.0.1:{port}/?token={self.token}"
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}

    def check(self, request: web.Request) -> None:
        host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin")
        reads = request.method in ("GET", "HEAD")
        linked = self.is_token(request.query.get("token", ""))
        if host not in self._hosts:
            raise Denied("These pages answer only to 127.0.0.1 and localhost.", _OPEN_IT)
        if not (linked or self.is_token(request.cookies.get(self.cookie, ""))):
            raise Denied("This request has no valid token.", _OPEN_IT)
        if origin is None and not reads:
            raise Denied(
                "This request names no origin.", "Use the page's own buttons, or the command line."
            )
        # The printed address may be clicked anywhere, such as in a terminal inside a browser.
        elsewhere = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if origin not in (None, f"http://{host}") or (elsewhere and not (reads and linked)):
            raise Denied("This request came from another origin.", _OPEN_IT)

    def is_token(self, given: str) -> bool:
        return hmac.compare_digest(given.encode(errors="replace"), self.token.encode())
