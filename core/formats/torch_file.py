"""Reads the tensors that `torch.save` wrote, with no torch and no unpickling.

The pickle inside is only taken apart: what it would import or call becomes an inert record.
"""

import math
import pickletools
import zipfile
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ..errors import InputError

_STORAGES = {"Float": "<f4", "Double": "<f8", "Half": "<f2", "BFloat16": "<u2", "Long": "<i8"}
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_LONGEST = 1 << 26  # bytes of pickle


class _Call(NamedTuple):
    function: Any  # "module name"
    arguments: Any


class TorchFile:
    """`content` is what was saved: plain containers, and records that `array` makes arrays of."""

    def __init__(self, path: Path) -> None:
        if not zipfile.is_zipfile(path):
            message = "is cut short, or was not saved by PyTorch 1.6 or newer. Save it again."
            raise InputError(path, message)
        self._path = path

    def __enter__(self) -> Self:
        self._zip = zipfile.ZipFile(self._path)
        try:
            pickles = [name for name in self._zip.namelist() if name.endswith("/data.pkl")]
            self._folder = pickles[0].removesuffix("data.pkl")
            self.content = _taken_apart(self._read("data.pkl", _LONGEST))
        except BaseException:
            self._zip.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def array(self, tensor: Any) -> np.ndarray:
        """float32."""
        while "_rebuild_parameter" in tensor.function:
            tensor = tensor.arguments[0]
        (_, kind, key, *_), offset, shape, strides, *_ = tensor.arguments
        kind = kind.split()[1].removesuffix("Storage")
        record = np.dtype(_STORAGES[kind])
        stored = self._read(f"data/{key}", 4 * self._path.stat().st_size)
        if not math.prod(shape):
            return np.zeros(shape, np.float32)
        if math.prod(shape) > len(stored):
            raise ValueError("a tensor claims more than the file holds")
        steps = [record.itemsize * stride for stride in strides]
        array = np.ndarray(shape, record, stored, record.itemsize * offset, steps)
        if kind == "BFloat16":
            array = (array.astype(np.uint32) << 16).view(np.float32)
        with np.errstate(all="ignore"):
            return array.astype(np.float32, copy=False)

    def _read(self, name: str, most: int) -> bytes:
        member = self._zip.getinfo(self._folder + name)
        if member.file_size > most or member.flag_bits & 1:
            raise ValueError(f"{name} is too large, or encrypted")
        return self._zip.read(member)


def _taken_apart(pickle: bytes) -> Any:
    stack: list[Any] = []
    marks, memo = [], {}

    def taken(count: int | None = None) -> list[Any]:
        """So many from the top of the stack, or all since the last mark."""
        start = marks.pop() if count is None else len(stack) - count
        items, stack[start:] = stack[start:], []
        return items

    for operation, argument, _ in pickletools.genops(pickle):
        match name := operation.name:
            case "MARK":
                marks.append(len(stack))
            case "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                memo[len(memo) if argument is None else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "EMPTY_DICT" | "EMPTY_LIST" | "EMPTY_SET":
                stack.append({} if name == "EMPTY_DICT" else [])
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(taken(int(name[5]) if name[5:] else None)))
            case "APPEND" | "APPENDS" | "ADDITEMS":
                items = taken(1 if name == "APPEND" else None)
                if isinstance(stack[-1], list):
                    stack[-1] += items
            case "SETITEM" | "SETITEMS":
                items = taken(2 if name == "SETITEM" else None)
                pairs = zip(items[::2], items[1::2], strict=True)
                if isinstance(stack[-1], dict):
                    stack[-1].update(pair for pair in pairs if isinstance(pair[0], str))
            case "STACK_GLOBAL":
                stack.append(" ".join(taken(2))[:200])
            case "REDUCE" | "NEWOBJ":
                call = _Call(*taken(2))
                stack.append({} if call.function == "collections OrderedDict" else call)
            case "BUILD":
                taken(1)
            case "PROTO" | "FRAME" | "STOP" | "BINPERSID":  # a storage stays its description
                pass
            case _ if name in _CONSTANTS or (argument is not None and not operation.stack_before):
                stack.append(_CONSTANTS.get(name, argument))
            case _:
                raise ValueError(f"its pickle uses {name}")
    return stack[-1]
