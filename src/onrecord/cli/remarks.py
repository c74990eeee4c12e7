"""What an agent said between its calls, and at the end of a turn that is being watched."""

from onrecord.cli.output import line, room, styled
from onrecord.turn import Remark


def print_remark(remark: Remark, *, err: bool = False) -> None:
    """Every line is marked, so that none can pass for a receipt or a reply."""
    for said in remark.text.splitlines():
        line(" ", styled("says (unchecked)", dim=True), said, err=err)


def print_reply(reply: str) -> None:
    """On a terminal it is among the receipts, so every line is marked there too."""
    if room() is None:
        line(reply)
        return
    for said in reply.splitlines():
        line(" ", styled("replies", bold=True), said)
