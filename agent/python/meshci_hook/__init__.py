"""Runs inside every Python of a job, and writes what it sees to files that ci-agent reads. See docs/inside-jobs.md.

It uses only the standard library, works from Python 3.6 on, and never prints. Only the import guard may fail a job. It
imports nothing that Python has not loaded or built in: that would be slow, and could hide a module of the job's.
"""

import os
import sys

from . import children, code_use, file_use, import_names, interpreter, records
from .faults import harmless

TYPE_CHECKING = False  # To import typing takes longer than all of this.
if TYPE_CHECKING:
    import import_guard
else:
    from . import import_guard  # ci-agent writes common/platform/import_guard.py here.


def start() -> None:
    if records.SETTINGS.get("record") == "true":
        start_recording()
    guard_imports()


@harmless
def start_recording() -> None:
    if not hasattr(sys, "addaudithook"):
        records.write("unrecorded", "Python 3.6 and 3.7 cannot be recorded")
        return
    from . import watcher  # It needs Python 3.8 even to be imported.

    file_use.start()
    code_use.start()
    import_names.start()
    children.start()
    watcher.start()


@harmless
def guard_imports() -> None:
    guard = import_guard.make_guard()
    script = getattr(sys, "argv", [""])[0]
    if not script.startswith("-") and os.path.isfile(script) and guard.differs(script):
        message = f"ImportError: {script} is not this commit's: name it by a path within the job's tree\n"
        try:
            os.write(2, os.fsencode(message))
        finally:
            os._exit(1)
    guard.on_installed_copy = note_installed_copy
    guard.install()


@harmless
def note_installed_copy() -> None:
    records.write_once("unrecorded", "the job imported an installed copy of the project")


describe_interpreter = harmless(interpreter.describe)
