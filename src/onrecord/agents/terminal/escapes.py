"""What an interface may send to the user's terminal, and the modes that it leaves switched on there.

Only whole sequences of known kinds pass. A terminal forgives much inside a sequence, and dropping one from the middle
of another could join the rest into a third, so anything else loses its ESC.
"""

import re

_SEQUENCE = re.compile(
    rb"\x1b(?!\[[0-9;:]*[@-~])"  # colours and cursor moves are most of the output, and need no look
    rb"(?:\[(?P<control>[0-?]*[ -/]*[@-~])"
    rb"|(?P<string>[\]PX^_][^\x07\x1b]*)(?:\x07|\x1b\\)"
    rb"|(?P<short>[ -/]+[0-~]|[0-OQ-WYZ`-~]))?"
    rb"|\xc2+[\x80-\x9f]+"  # the one-character forms of the same
)
_UNFINISHED = re.compile(rb"(?:\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b]*\x1b?|[ -/]*)|\xc2+)\Z")
# Titles, colour queries, links, notifications, progress and prompt marks. Not the clipboard or file transfers.
_HARMLESS = re.compile(rb"\](?:[012489]|1[012]|133|777|7501);(?:[^\x00-\x1f\xc2]|\xc2[\xa0-\xbf])*")
_LONGEST = 64 * 1024  # bytes of one sequence that are waited for
_MODE = re.compile(rb"\?([0-9;]{1,100})([hl])")
_KEYBOARD = re.compile(rb"([<>])([0-9]{0,3})u")
_OTHER_KEYS = re.compile(rb">4(;[0-9])?m")
_USUALLY_ON = (b"7", b"25")  # wrapping, and the cursor
_PLAIN = b"\x1b[0m\x1b7\x1b[r\x1b8\x1b[0 q"  # no colour, no scrolling region, the usual cursor


class Escapes:
    def __init__(self) -> None:
        self._waiting = b""
        # Each mode that is not as usual -> how it was set, and how to set it back. In the order of setting.
        self._changed: dict[bytes, tuple[bytes, bytes]] = {}
        self._keyboards = 0  # pushed on the terminal's stack of keyboard modes

    def passed(self, output: bytes) -> bytes:
        output, self._waiting = self._waiting + output, b""
        if unfinished := _UNFINISHED.search(output):
            output = output[: unfinished.start()]
            self._waiting = unfinished[0] if len(unfinished[0]) < _LONGEST else b""
        return _SEQUENCE.sub(self._judged, output)

    @property
    def undo(self) -> bytes:
        """Puts the terminal back as it was."""
        return b"".join(back for _, back in reversed(self._changed.values())) + _PLAIN

    @property
    def redo(self) -> bytes:
        return b"".join(setting for setting, _ in self._changed.values())

    def _judged(self, found: re.Match[bytes]) -> bytes:
        if found["control"]:
            self._note(found["control"])
        harmless = found["string"] and _HARMLESS.fullmatch(found["string"])
        if found["control"] or found["short"] or harmless:
            return found[0]
        return b"\0"  # shows as nothing, and keeps its neighbours apart

    def _note(self, control: bytes) -> None:
        setting = b"\x1b[" + control
        if mode := _MODE.fullmatch(control):
            for number in mode[1].split(b";"):
                usual = b"h" if number in _USUALLY_ON else b"l"
                self._set(number, b"\x1b[?" + number + mode[2], b"\x1b[?" + number + usual)
        elif keys := _OTHER_KEYS.fullmatch(control):
            self._set(b"keys", b"\x1b[>4m" if keys[1] == b";0" else setting, b"\x1b[>4m")
        elif (keyboard := _KEYBOARD.fullmatch(control)) and keyboard[1] == b">":
            self._keyboards += 1
            self._set(b"keyboard %d" % self._keyboards, setting, b"\x1b[<u")
        elif keyboard:
            for _ in range(min(int(keyboard[2] or 1), self._keyboards)):
                del self._changed[b"keyboard %d" % self._keyboards]
                self._keyboards -= 1

    def _set(self, name: bytes, setting: bytes, back: bytes) -> None:
        if setting == back:
            self._changed.pop(name, None)
        else:
            self._changed[name] = (setting, back)
