"""Errors that a user can act on. Their text is shown as it is, with no traceback."""

from pathlib import Path

from pydantic import ValidationError


class PlenoscopeError(Exception):
    """A request that cannot be met; the message gives the cause and the remedy."""


class InputError(PlenoscopeError):
    """A file or folder that cannot be used. `path` is empty if the message names it."""

    def __init__(self, path: Path | str, message: str) -> None:
        super().__init__(f"{path}: {message}" if path else message)


def first_mistake(error: ValidationError) -> str:
    """One line on the first thing that is wrong in a settings file."""
    mistake = error.errors()[0]
    place = ".".join(map(str, mistake["loc"]))
    cause = mistake["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause
