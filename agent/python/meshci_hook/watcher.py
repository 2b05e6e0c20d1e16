"""The package's one thread. Each second it answers a request for stacks, and reads the peak of GPU memory."""

import atexit
import os
from _signal import SIG_BLOCK, SIG_SETMASK, pthread_sigmask, valid_signals
from _thread import allocate_lock, start_new_thread
from os import access, close, readlink, write
from os import open as open_descriptor
from time import sleep

from . import gpu_memory
from .faults import harmless
from .stacks import StackFile

PERIOD_S = 1.0
LONGEST_WAIT_S = 1.0  # For the thread to begin or end.


class Thread:
    """`threading` is slow to import, and would show this thread to the job."""

    def __init__(self, stack_file: StackFile) -> None:
        self.stack_file = stack_file
        self.task = ""
        self.named, self.stopping, self.ended = allocate_lock(), allocate_lock(), allocate_lock()
        for lock in (self.named, self.stopping, self.ended):
            lock.acquire()
        # It inherits this mask, so that it takes none of the job's signals.
        mask = pthread_sigmask(SIG_BLOCK, [])
        try:
            pthread_sigmask(SIG_BLOCK, valid_signals())
            start_new_thread(self.run, ())
        finally:
            pthread_sigmask(SIG_SETMASK, mask)
        self.named.acquire(timeout=LONGEST_WAIT_S)

    def take_name(self) -> None:
        """The agent finds the thread by its name."""
        try:
            self.task = "/proc/" + readlink("/proc/thread-self")
            name = open_descriptor(self.task + "/comm", os.O_WRONLY)
            try:
                write(name, b"meshci-watcher")
            finally:
                close(name)
        except OSError:
            return
        finally:
            self.named.release()

    @harmless
    def run(self) -> None:
        try:
            self.take_name()
            while True:
                self.stack_file.answer()
                gpu_memory.record_peak()
                if self.stopping.acquire(timeout=PERIOD_S):
                    return
        finally:
            self.ended.release()

    def stop(self) -> None:
        self.stopping.release()
        if self.ended.acquire(timeout=LONGEST_WAIT_S):
            for _ in range(1000):  # The kernel counts the thread for a moment longer.
                if not access(self.task, os.F_OK):
                    return
                sleep(0.0001)


class Watcher:
    def __init__(self) -> None:
        self.stack_file = StackFile()
        self.threads: list[Thread] = []  # Two of the job's threads may fork at once.
        self.is_wanted = True

    @harmless
    def resume(self) -> None:
        if self.is_wanted and not self.threads:
            try:
                self.threads.append(Thread(self.stack_file))
            except RuntimeError:  # There may be no more threads.
                self.stack_file.close()

    @harmless
    def pause(self) -> None:
        threads, self.threads = self.threads, []
        for thread in threads:
            thread.stop()

    @harmless
    def after_fork_in_child(self) -> None:
        """A child may have been forked in order to have one thread, so it gets another only if it may use a GPU."""
        self.threads = []
        self.stack_file.close()
        self.is_wanted = gpu_memory.may_use_cuda()
        if self.is_wanted:
            self.stack_file.open()
            self.resume()

    @harmless
    def end(self) -> None:
        self.is_wanted = False
        self.pause()
        self.stack_file.close()
        gpu_memory.record_peak()


def start() -> None:
    gpu_memory.start()
    watcher = Watcher()
    watcher.stack_file.open()
    watcher.resume()
    # From 3.12 on, Python warns a process that forks while it has two threads.
    os.register_at_fork(
        before=watcher.pause, after_in_parent=watcher.resume, after_in_child=watcher.after_fork_in_child
    )
    atexit.register(watcher.end)
