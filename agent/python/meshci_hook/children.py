"""Notices a Python that is started without the package. The agent looks for those too, but may miss a brief one."""

import os
from os import fsdecode

from . import events
from .records import PATH_ENTRY, write_once

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from types import FrameType
    from typing import Any


def is_python(program: str) -> bool:
    return program.rpartition("/")[2].rstrip("0123456789.dmt") == "python"


def is_isolated(arguments: "Sequence[str]") -> bool:
    """Whether Python's options have -E, -I or -S. They end at the script, or at -c or -m."""
    words = iter(arguments)
    for word in words:
        if not word.startswith("-") or word == "-":
            break
        for place, letter in enumerate("" if word.startswith("--") else word):
            if letter in "EIScm":
                return letter in "EIS"
            if letter in "WX":  # Its value follows, in this word or the next.
                if place == len(word) - 1:
                    next(words, None)
                break
    return False


def on_child(program: "Any", arguments: "Any", variables: "Mapping[Any, Any] | None") -> None:
    if not isinstance(program, (str, bytes, os.PathLike)) or not is_python(fsdecode(program)):
        return
    variables = os.environ if variables is None else variables
    path = next((value for name, value in variables.items() if name in ("PYTHONPATH", b"PYTHONPATH")), "")
    if PATH_ENTRY not in fsdecode(path).split(":"):
        write_once("unrecorded", "a Python was started with a PYTHONPATH of its own")
    elif is_isolated([fsdecode(word) for word in arguments[1:]]):
        write_once("unrecorded", "a Python was started with -E, -I or -S")


def on_popen(arguments: "tuple[Any, ...]", _cause: "FrameType | None") -> None:
    on_child(arguments[0], arguments[1], arguments[3])


def on_exec(arguments: "tuple[Any, ...]", _cause: "FrameType | None") -> None:
    on_child(*arguments)


def on_import(arguments: "tuple[Any, ...]", _cause: "FrameType | None") -> None:
    """multiprocessing starts its workers with no audit event, but imports a module for it."""
    if arguments[0] in ("multiprocessing.popen_spawn_posix", "multiprocessing.popen_forkserver"):
        on_child("python", [], None)


def start() -> None:
    events.listen("subprocess.Popen", on_popen)
    events.listen("os.exec", on_exec)
    events.listen("os.posix_spawn", on_exec)
    events.listen("import", on_import)
