"""Writes the threads' stacks when ci-agent asks for them. agent/observation/python_stack.cpp is the other side.

The agent asks by leaving one byte in a file, and the watcher's thread appends the dump while it holds the GIL. If
native code keeps the GIL, that thread cannot run, and the agent sends it SIGURG. faulthandler then dumps without the
GIL. That can crash a process whose frames are changing (CPython issue 116008), but these stand still. No thread of the
job's gets the signal, so none of its calls is interrupted. With no handler SIGURG is ignored, so it cannot kill.
"""

import os
from _signal import SIG_BLOCK, SIG_DFL, SIG_UNBLOCK, SIGURG, getsignal, pthread_sigmask
from faulthandler import dump_traceback, register
from os import close, fstat, unlink, urandom
from os import open as open_descriptor

from .records import out_of_the_way


class StackFile:
    """It is in memory, since the agent takes a write to a disk for progress, and since a disk may be what hangs."""

    def __init__(self) -> None:
        self.descriptor = -1
        self.identity = (0, 0)

    def open(self) -> None:
        path = "/dev/shm/meshci-stack-" + urandom(8).hex()
        try:
            first = open_descriptor(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_EXCL, 0o600)
            unlink(path)
            self.descriptor = out_of_the_way(first)
        except OSError:
            return
        status = fstat(self.descriptor)
        self.identity = status.st_dev, status.st_ino
        if getsignal(SIGURG) == SIG_DFL:
            register(SIGURG, self.descriptor, all_threads=True)

    def size(self) -> "int | None":
        """Returns None if the job has closed the file, even if it has since opened another under the same number."""
        try:
            status = fstat(self.descriptor)
        except OSError:
            return None
        return status.st_size if (status.st_dev, status.st_ino) == self.identity else None

    def close(self) -> None:
        if self.size() is not None:
            close(self.descriptor)
        self.descriptor = -1

    def answer(self) -> None:
        """This is for the watcher's thread alone."""
        # A handler that the job has set must not be run.
        pthread_sigmask(SIG_UNBLOCK if getsignal(SIGURG) == SIG_DFL else SIG_BLOCK, [SIGURG])
        if self.size() == 1:
            dump_traceback(self.descriptor, all_threads=True)
