"""The node's folder, in which the agent leaves settings and the package leaves records. See agent/hook/hook_folder.h.

A record is a file of lines, each of fields with tabs between. Every line is written at once, since a worker that is
killed or calls os._exit gets no chance to flush.
"""

import os

# A job's tests may patch `os`, and must not see calls from here.
from os import close, getpid, readlink, unlink, urandom
from os import open as open_descriptor
from os import write as write_descriptor
from sys import getfilesystemencoding

PATH_ENTRY = os.path.dirname(os.path.dirname(__file__))
NODE_FOLDER = os.path.dirname(PATH_ENTRY)
FOLDER = NODE_FOLDER + "/records"

MOST_LINES = 200_000
# The job's own files keep the numbers that they would have had, and a closed standard output stays closed.
LOWEST_DESCRIPTOR = 200


def read_settings() -> "dict[str, str]":
    try:
        with open(NODE_FOLDER + "/settings", "rb") as file:
            entries = os.fsdecode(file.read()).split("\0")
    except OSError:
        return {}
    return {entry.partition("=")[0]: entry.partition("=")[2] for entry in entries}


def line_of(fields: "tuple[str, ...]") -> bytes:
    escaped = (field.replace("\\", "\\\\").replace("\t", "\\t").replace("\n", "\\n") for field in fields)
    return ("\t".join(escaped) + "\n").encode(getfilesystemencoding(), "surrogateescape")


def write_whole(descriptor: int, line: bytes) -> None:
    if write_descriptor(descriptor, line) != len(line):
        raise OSError("a line was cut")


def append(name: str, *fields: str) -> None:
    """Adds a line to a file that all of the node's processes share. It is too slow on NFS to be called often."""
    descriptor = open_descriptor(f"{FOLDER}/{name}", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    try:
        write_whole(descriptor, line_of(fields))
    finally:
        close(descriptor)


def out_of_the_way(descriptor: int) -> int:
    """Moves a descriptor that is to stay open."""
    from fcntl import F_DUPFD_CLOEXEC, fcntl

    try:
        return fcntl(descriptor, F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR)
    finally:
        close(descriptor)


class CodeFile:
    """What one Python has used of the tree. Those that it forks share the file, and its offset."""

    def __init__(self) -> None:
        self.descriptor = -1
        self.path = ""
        self.lines = 0
        self.written: set[tuple[str, ...]] = set()
        self.has_failed = False

    def open(self) -> None:
        first = open_descriptor(f"{FOLDER}/{getpid()}-{urandom(6).hex()}.code", os.O_WRONLY | os.O_CREAT, 0o600)
        self.descriptor = out_of_the_way(first)
        self.path = readlink(f"/proc/self/fd/{self.descriptor}")

    def is_open(self) -> bool:
        """A job may close every descriptor, and then open a file of its own under this one's number."""
        try:
            return readlink(f"/proc/self/fd/{self.descriptor}") == self.path
        except FileNotFoundError:
            return False

    def write(self, *fields: str) -> None:
        if self.has_failed:
            return
        self.lines += 1
        if self.lines > MOST_LINES:
            raise OverflowError(f"one process used the tree in over {MOST_LINES} ways")
        if not self.is_open():
            self.open()
        write_whole(self.descriptor, line_of(fields))

    def write_once(self, *fields: str) -> None:
        if fields not in self.written and not self.has_failed:
            self.write(*fields)
            self.written.add(fields)

    def give_up(self, why: str) -> None:
        """Tells the agent that something has been missed. To remove a file takes no space and no descriptor."""
        if self.has_failed:
            return
        self.has_failed = True
        try:
            unlink(FOLDER + "/intact")
            append("failure", why)
        except OSError:
            return


SETTINGS = read_settings()
code_file = CodeFile()
write, write_once, give_up = code_file.write, code_file.write_once, code_file.give_up
