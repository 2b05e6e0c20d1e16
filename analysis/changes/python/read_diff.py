"""Reads a diff from standard input, and prints one line of JSON for each changed file. reader.cpp runs it.

The texts are not trusted. They are parsed and compiled, and never run. It works on Python 3.9 and later.
"""

from __future__ import annotations

import gc
import importlib.util
import json
import os
import resource
import sys
import warnings
from collections.abc import Iterator

from compare import Change, Comparison, new_functions
from neighbours import Neighbours
from outline import Outline

MOST_MEMORY = 4 << 30
MOST_OUTPUT = 64 << 20


def read_files() -> Iterator[tuple[str, str, bytes]]:
    """Each is a line "ROLE PATH_SIZE TEXT_SIZE", then the path, then the text."""
    stream = sys.stdin.buffer
    while header := stream.readline():
        role, path_size, text_size = header.decode().split()
        yield role, os.fsdecode(stream.read(int(path_size))), stream.read(int(text_size))


def changes_of(
    path: str, old: bytes | None, new: bytes, tree: Neighbours, outlines: dict[str, Outline]
) -> list[Change]:
    try:
        outline = outlines[path] = Outline(importlib.util.decode_source(new))
        # Only the compiler refuses such things as a `break` outside a loop.
        compile(outline.text, path, "exec", dont_inherit=True)
        if old is None:
            return list(new_functions(outline))
        return Comparison(path, Outline(importlib.util.decode_source(old)), outline, tree, outlines).changes()
    except (SyntaxError, ValueError, LookupError, RecursionError, MemoryError) as error:
        reason = getattr(error, "msg", None) or str(error) or type(error).__name__
        detail = f"Python {sys.version_info.major}.{sys.version_info.minor} cannot read it: {reason:.200}"
        return [Change("unreadable", line=getattr(error, "lineno", None) or 0, detail=detail)]


def main() -> None:
    for limit, most in ((resource.RLIMIT_AS, MOST_MEMORY), (resource.RLIMIT_FSIZE, MOST_OUTPUT)):
        inherited = resource.getrlimit(limit)[0]
        resource.setrlimit(limit, (most if inherited == resource.RLIM_INFINITY else min(most, inherited),) * 2)
    warnings.simplefilter("ignore")
    gc.disable()  # Syntax trees have no cycles, and to search them for some takes a third of the time.
    files: dict[str, dict[str, bytes]] = {"old": {}, "new": {}, "unchanged": {}}
    for role, path, text in read_files():
        files[role][path] = text
    old, new, unchanged = (
        {path: text.decode(errors="replace").replace("\r\n", "\n") for path, text in texts.items()}
        for texts in files.values()
    )
    tree = Neighbours(unchanged | old, unchanged | new)
    outlines: dict[str, Outline] = {}
    for path, text in files["new"].items():
        changes = changes_of(path, files["old"].get(path), text, tree, outlines)
        print(json.dumps([vars(change) for change in changes], default=sorted), flush=True)
