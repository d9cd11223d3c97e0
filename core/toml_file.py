"""Settings that people type in TOML: read into a model, with each mistake named by its line."""

import difflib
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from .errors import InputError
from .files import read_text

Place = tuple[str | int, ...]  # keys and indices, from the top of the file

# Marks a value that is one of some words.
ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)

_HEADER = re.compile(r"\s*(\[\[?)\s*([\w.-]+)\s*\]")
_KEY = re.compile(r"\s*([\w.-]+)\s*=")


class Table(BaseModel):
    """Keys may be in any letter case, and have hyphens for underscores."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _plain_keys(cls, table: object) -> object:
        if not isinstance(table, dict):
            return table
        plain = {_plain(key): value for key, value in table.items()}
        if len(plain) < len(table):
            raise ValueError(f"{Counter(map(_plain, table)).most_common()[0][0]} is given twice")
        return plain


class TomlFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = read_text(path)

    def read[T: Table](self, model: type[T]) -> T:
        try:
            return model.model_validate(tomllib.loads(self.text))
        except tomllib.TOMLDecodeError as error:
            hint = "Put text in quotes, use / in paths, and a point in numbers."
            raise InputError(self.path, f"not TOML: {error}. {hint}") from error
        except ValidationError as error:
            causes = (
                (found["loc"], _cause(found["type"], found["msg"], found["loc"], model))
                for found in error.errors()
            )
            raise self.mistakes(causes) from error

    def mistakes(self, causes: Iterable[tuple[Place, str]]) -> InputError:
        return InputError("", "\n".join(self.at(place, cause) for place, cause in causes))

    def at(self, place: Place, message: str) -> str:
        """The message behind the file's name, the line and the key."""
        lines = self._lines()
        line = next((lines[place[:n]] for n in range(len(place), 0, -1) if place[:n] in lines), 0)
        where = f"{self.path}, line {line}" if line else str(self.path)
        keys = ".".join(part for part in place if isinstance(part, str))
        return ": ".join(filter(None, (where, keys, message)))

    def _lines(self) -> dict[Place, int]:
        """tomllib keeps no positions, so follow the headers and keys."""
        lines: dict[Place, int] = {}
        counts: Counter[Place] = Counter()
        table: Place = ()
        for number, line in enumerate(self.text.split("\n"), 1):
            if header := _HEADER.match(line):
                *parents, last = _plain(header[2]).split(".")
                table = ()
                for key in parents:
                    table = (*table, key)
                    table += (counts[table] - 1,) * (table in counts)
                table = (*table, last)
                lines.setdefault(table, number)
                if header[1] == "[[":
                    counts[table] += 1
                    table = (*table, counts[table] - 1)
                    lines[table] = number
            elif key := _KEY.match(line):
                lines.setdefault((*table, *_plain(key[1]).split(".")), number)
        return lines


def _plain(key: str) -> str:
    return key.lower().replace("-", "_")


def _cause(kind: str, message: str, place: Place, model: type[Table]) -> str:
    if kind == "missing":
        return "is missing. Add it."
    if kind != "extra_forbidden":
        return f"{message.removeprefix('Value error, ')}. Correct it."
    schema = model.model_json_schema()
    tables = {model.__name__: schema} | schema.get("$defs", {})
    known = {key for table in tables.values() for key in table.get("properties", ())}
    if place[-1] in known:
        return "belongs under another heading. Move it."
    near = difflib.get_close_matches(str(place[-1]), sorted(known), 1)
    return "is not a setting. " + (f"Did you mean {near[0]}?" if near else "Remove it.")
