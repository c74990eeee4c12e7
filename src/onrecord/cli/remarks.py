"""What an agent said between its calls."""

from onrecord.cli.output import line, styled
from onrecord.turn import Remark


def print_remark(remark: Remark, *, err: bool = False) -> None:
    """Every line is marked, so that none can pass for a receipt or a reply."""
    for said in remark.text.splitlines():
        line(" ", styled("says (unchecked)", dim=True), said, err=err)
