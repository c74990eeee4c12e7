"""Errors that a person can act on. Fronts print them without a traceback."""


class OnrecordError(Exception):
    """Names a cause and the next step."""

    exit_status = 2

    def __init__(self, cause: str, next_step: str = "") -> None:
        super().__init__(f"{cause} {next_step}".strip())
        self.cause = cause
        self.next_step = next_step


class BadInput(OnrecordError):
    """The caller's arguments or files are at fault."""


class Unavailable(OnrecordError):
    """This machine lacks something: a program, a key, a kernel feature, disk space, the hub."""


class Denied(OnrecordError):
    """The caller may not do this."""


class CheckFailed(OnrecordError):
    """A verdict or a guard stands in the way."""

    exit_status = 1
