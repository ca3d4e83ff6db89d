"""The errors that nucmon reports to a person, each with the exit status it stands for."""


class NucmonError(Exception):
    """A failure whose message says what was wrong, where, and what to do next."""

    exit_status = 3


class InputError(NucmonError):
    """A file, option, setting or command was refused. Nothing was changed."""

    exit_status = 2


class RunError(NucmonError):
    """The run itself failed: a damaged block, a full disk, a fault in the engine."""


class StuckError(RunError):
    """A user's program does not end, so its threads may keep Python from exiting."""


class ResponseError(NucmonError):
    """The engine refused a command with an Adabas response code."""

    def __init__(self, code: int, subcode: int, text: str) -> None:
        super().__init__(code, subcode, text)
        self.code = code
        self.subcode = subcode
        self.text = text

    def __str__(self) -> str:
        return f"response {self.code}, subcode {self.subcode}: {self.text}"


class TooLongError(ResponseError, InputError):
    """A record (response 49) or a descriptor's value (56) is too long. Nothing was changed."""
