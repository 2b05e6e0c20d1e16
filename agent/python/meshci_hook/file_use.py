"""Records the tree's files that were read or looked for, and its folders that were listed.

The agent sees every opening in the tree, but not who made it. So those that only serve an import are written down too,
each time and before they happen, and the agent takes any beyond them for another program's.
"""

import os
import sys
from os import fspath

from . import events
from .records import write, write_once
from .tree import name_in_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

IMPORTERS = frozenset(
    {
        "_frozen_importlib_external",
        "importlib._bootstrap_external",
        "importlib.metadata",
        "importlib_metadata",
        "runpy",
        "zipimport",
    }
)

# These raise no audit event.
QUESTIONS = (
    ("genericpath", "path", ("exists", "lexists", "isfile")),
    ("genericpath", "s", ("isdir",)),
    ("pathlib", "self", ("stat",)),
    ("pathlib._local", "self", ("stat",)),
)


def is_importer(frame: "FrameType | None") -> bool:
    """With no frame, it is Python itself that opens its script."""
    return frame is None or frame.f_globals.get("__name__") in IMPORTERS


def name_of(path: object) -> "str | None":
    is_pathlibs = type(path).__module__.startswith("pathlib")  # Another class's __fspath__ may do anything.
    return name_in_tree(fspath(path) if is_pathlibs else path)  # type: ignore[call-overload]


def on_open(arguments: "tuple[Any, ...]", cause: "FrameType | None") -> None:
    path, _mode, flags = arguments
    name = name_of(path)
    if name is None or flags & os.O_ACCMODE == os.O_WRONLY:
        return
    if is_importer(cause):
        write("loaded", name)
    else:
        write_once("read", name)


def on_listing(arguments: "tuple[Any, ...]", cause: "FrameType | None") -> None:
    name = name_of("." if arguments[0] is None else arguments[0])
    if name is None:
        return
    if is_importer(cause):
        write("loaded", name)
    else:
        write_once("listed", name)


def on_question(path: object) -> None:
    name = name_of(path)
    if name is not None:
        write_once("looked_for", name)


def start() -> None:
    for folder in list(sys.path_importer_cache):  # Python listed these as it started.
        on_listing((folder,), None)
    events.listen("open", on_open)
    events.listen("os.listdir", on_listing)
    events.listen("os.scandir", on_listing)
    for module, parameter, functions in QUESTIONS:
        for function in functions:
            events.read_argument(module, function, parameter, on_question)
