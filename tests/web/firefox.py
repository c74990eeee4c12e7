"""Debian's Firefox, driven by WebDriver BiDi. Playwright can drive only a build of its own."""

import itertools
import json
import os
import shutil
import subprocess
from contextlib import contextmanager

from websockets.sync.client import connect

from tests.support import wait_for

PREFERENCES = {
    "network.dns.disabled": True,  # it can then reach only the addresses that tests give it
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "fission.autostart": False,
}


class Firefox:
    def __init__(self, socket):
        self._socket, self._numbers, self.errors = socket, itertools.count(), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._tab = self._call("browsingContext.create", type="tab")["context"]

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._tab, url=url, wait="complete")

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self._call("browsingContext.setViewport", context=self._tab, viewport=size)

    def value(self, expression):
        return self._evaluate(expression).get("value")

    def wait_for(self, words):
        def shows():
            try:
                return words in self.value(
                    "document.readyState == 'complete' ? document.body.innerText : ''"
                )
            except LookupError:  # between two pages
                return False

        wait_for(shows)

    def click(self, selector, times=1):
        found = self._evaluate(
            f"(it => (it.scrollIntoView({{block: 'center'}}), it))(document.querySelector({selector!r}))"
        )
        element = {"type": "element", "element": {"sharedId": found["sharedId"]}}
        press = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self._perform(
            "pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": element}, *press * times]
        )

    def type(self, selector, words):
        self.click(selector)
        self._perform(
            "key", [{"type": way, "value": key} for key in words for way in ("keyDown", "keyUp")]
        )

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._tab, actions=[source])

    def _evaluate(self, expression):
        target = {"context": self._tab}
        done = self._call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        assert done["type"] == "success", done
        return done["result"]

    def _call(self, method, **params):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(timeout=120))).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        if message["type"] == "error":
            raise LookupError(f"{method}: {message['message']}")
        return message["result"]


@contextmanager
def started(folder):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "These tests need Firefox on PATH: run scripts/setup --dev."
    (folder / "user.js").write_text(
        "".join(f'user_pref("{name}", {json.dumps(it)});\n' for name, it in PREFERENCES.items())
    )
    command = [program, "--headless", "--no-remote", "--profile", folder]
    with subprocess.Popen(
        [*command, "--remote-debugging-port", "0"],
        env={"PATH": os.environ["PATH"], "HOME": str(folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            said = (line for line in process.stderr if "WebDriver BiDi listening on" in line)
            with connect(f"{next(said).split()[-1]}/session", max_size=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
