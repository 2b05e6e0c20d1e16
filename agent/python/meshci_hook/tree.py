"""The names of paths within the job's tree."""

import os
import sys
from os import getcwd
from posixpath import normpath

from . import records

GIVEN = records.SETTINGS.get("tree", "/nonexistent")
ROOTS = tuple({normpath(GIVEN) + "/", os.path.realpath(GIVEN) + "/"})
# These belong to no commit, and may hold a whole data set or all of PyTorch. The job may have made its environment.
IGNORED = (
    *(path + "/" for path in records.SETTINGS.get("ignored", "").split("\n")),
    *(sys.prefix[len(root) :] + "/" for root in ROOTS if sys.prefix.startswith(root)),
)


def name_in_tree(path: object) -> "str | None":
    """Goes by the text alone, since a shared file system is slow to follow links. The agent follows them later."""
    if isinstance(path, bytes):
        path = os.fsdecode(path)
    if not isinstance(path, str):
        return None
    if not path.startswith("/"):
        try:
            path = getcwd() + "/" + path
        except FileNotFoundError:
            return None
    whole = normpath(path) + "/"
    for root in ROOTS:
        if whole.startswith(root):
            return None if whole.startswith(IGNORED, len(root)) else whole[len(root) : -1] or "."
    return None
