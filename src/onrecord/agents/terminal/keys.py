"""The two keys that the relay looks for among all that it passes on. Terminals send each in one of three protocols."""

import re

_CTRL_Z = rb"\x1a|\x1b\[122;(?:5|69|133|197)(?::1)?u|\x1b\[27;5;122~"
CTRL_C = re.compile(rb"\x03|\x1b\[99;(?:5|69|133|197)(?::[12])?u|\x1b\[27;5;99~")
_PASTE_BEGINS, _PASTE_ENDS = b"\x1b[200~", b"\x1b[201~"
_MARK = re.compile(rb"\x1b\[20[01]~|" + _CTRL_Z)


class Keys:
    def __init__(self) -> None:
        self._pasting = False
        self._last = b""  # a long paste comes in pieces, which may cut its closing mark

    def sift(self, typed: bytes) -> tuple[bytes, bool]:
        """What is for the program, and whether Ctrl-Z was pressed. Given that key, it would never wake again."""
        joined = self._last + typed[: len(_PASTE_ENDS) - 1]
        self._last = (self._last + typed)[1 - len(_PASTE_ENDS) :]
        self._pasting &= _PASTE_ENDS not in joined
        passed = _MARK.sub(self._kept, typed)
        return passed, passed != typed

    def _kept(self, mark: re.Match[bytes]) -> bytes:
        if mark[0] in (_PASTE_BEGINS, _PASTE_ENDS):
            self._pasting = mark[0] == _PASTE_BEGINS
            return mark[0]
        return mark[0] if self._pasting else b""
