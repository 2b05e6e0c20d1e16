"""Records the tree's files that ran, and from Python 3.12 on its functions."""

import sys

from . import events
from .records import write_once
from .tree import name_in_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

CO_OPTIMIZED = 1  # The bodies of modules and classes lack this flag.

# A file's name may be relative to where the job was when it first ran.
names: "dict[str, str | None]" = {}


def file_of(code: "CodeType") -> "str | None":
    path = code.co_filename
    if path not in names:
        names[path] = None if path.startswith("<") else name_in_tree(path)
    return names[path]


def on_start(code: "CodeType") -> None:
    file = file_of(code)
    if file is None:
        return
    if code.co_flags & CO_OPTIMIZED:
        write_once("function", file, code.co_qualname)
    else:
        write_once("module", file)


def on_disassembly(subject: object) -> None:
    """torch.compile never calls the functions that it inlines. It reads their bytecode."""
    code = getattr(subject, "__code__", subject)
    if isinstance(code, type(on_start.__code__)):
        on_start(code)


def on_exec(arguments: "tuple[Any, ...]", _cause: "FrameType | None") -> None:
    file = file_of(arguments[0]) if hasattr(arguments[0], "co_filename") else None
    if file is not None:
        write_once("whole_module", file)


def start() -> None:
    if hasattr(sys, "monitoring"):
        events.read_argument("dis", "get_instructions", "x", on_disassembly)
        events.watch_starts(on_start)
    else:
        # To see each function there would slow every call.
        events.listen("exec", on_exec)
