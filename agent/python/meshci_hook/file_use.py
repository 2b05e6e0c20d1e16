"""Records the tree's files that were read or looked for, and its folders that were listed.

The agent sees every opening in the tree, but not who made it. So those that only serve an import are written down too,
each time and before they happen, and the agent takes any beyond them for another program's.
"""

import os
import sys
from os import fspath
from sys import _getframe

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
    ("genericpath", "path", ("exists", "lexists", "isfile", "islink")),
    ("genericpath", "filename", ("getsize", "getatime", "getmtime", "getctime")),
    ("posixpath", "path", ("lexists", "ismount")),
    ("genericpath", "s", ("isdir",)),
    ("pathlib", "self", ("stat",)),
    ("pathlib._local", "self", ("stat",)),
)


def is_importer(frame: "FrameType | None") -> bool:
    """With no frame, it is Python itself that opens its script."""
    return frame is None or frame.f_globals.get("__name__") in IMPORTERS


def is_linecache(frame: "FrameType | None") -> bool:
    """It opens a file through tokenize. From Python 3.12 on, on_source_lines tells what for."""
    caller = frame.f_back if frame is not None and hasattr(sys, "monitoring") else None
    return caller is not None and caller.f_globals.get("__name__") == "linecache"


def name_of(path: object) -> "str | None":
    is_pathlibs = type(path).__module__.startswith("pathlib")  # Another class's __fspath__ may do anything.
    return name_in_tree(fspath(path) if is_pathlibs else path)  # type: ignore[call-overload]


def on_open(arguments: "tuple[Any, ...]", cause: "FrameType | None") -> None:
    path, _mode, flags = arguments
    name = name_of(path)
    if name is None or flags & os.O_ACCMODE == os.O_WRONLY:
        return
    if is_importer(cause) or is_linecache(cause):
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


def on_source_lines(path: object) -> None:
    """Triton and TorchScript compile a file's text. A traceback or a warning only quotes it, as `import torch` does."""
    name = name_of(path)
    if name is None:
        return
    frame: FrameType | None = _getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    while frame is not None and frame.f_globals.get("__name__") in ("linecache", "inspect"):
        if frame.f_code.co_name in ("getline", "getframeinfo"):
            return
        frame = frame.f_back
    write_once("read", name)


def start() -> None:
    for folder in list(sys.path_importer_cache):  # Python listed these as it started.
        on_listing((folder,), None)
    events.listen("open", on_open)
    events.listen("os.listdir", on_listing)
    events.listen("os.scandir", on_listing)
    events.read_argument("linecache", "getlines", "filename", on_source_lines)
    for module, parameter, functions in QUESTIONS:
        for function in functions:
            events.read_argument(module, function, parameter, on_question)
