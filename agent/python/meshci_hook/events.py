"""Python's audit events and the starts of its functions, for the modules that want them."""

import sys
from sys import _getframe

from .faults import harmless

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    Listener = Callable[[tuple[Any, ...], FrameType | None], None]

# Debuggers, coverage, profilers and optimisers have the numbers 0, 1, 2 and 5.
MONITORING_TOOL = 4

listeners: "dict[str, list[Listener]]" = {}
argument_readers: "dict[tuple[str, str], tuple[str, Callable[[Any], None]]]" = {}


def listen(event: str, listener: "Listener") -> None:
    """The listener gets the audit event's arguments, and the frame that caused it. It needs Python 3.8."""
    if not listeners:
        add_audit_hook()
    listeners.setdefault(event, []).append(listener)


def add_audit_hook() -> None:
    wanted = listeners

    @harmless
    def tell(event: str, arguments: "tuple[Any, ...]") -> None:
        cause = _getframe(2).f_back
        for listener in wanted[event]:
            listener(arguments, cause)

    # Every id() comes through here.
    def on_event(event: str, arguments: "tuple[Any, ...]") -> None:
        if event in wanted:
            tell(event, arguments)

    sys.addaudithook(on_event)


def read_argument(module: str, function: str, parameter: str, reader: "Callable[[Any], None]") -> None:
    """From Python 3.12 on, the reader gets this argument of every call. Unlike a wrapper, that cannot be seen."""
    argument_readers[module, function] = parameter, reader


def watch_starts(on_first_start: "Callable[[CodeType], None]") -> None:
    """Each piece of code is reported once, and after that runs at full speed. It needs Python 3.12."""
    monitoring = sys.monitoring

    def on_start(code: "CodeType", _offset: int) -> object:
        frame = _getframe(2)
        wanted = argument_readers.get((frame.f_globals.get("__name__", ""), code.co_name))
        if wanted is None:
            on_first_start(code)
            return monitoring.DISABLE
        wanted[1](frame.f_locals.get(wanted[0]))
        return None

    monitoring.use_tool_id(MONITORING_TOOL, "meshci")
    monitoring.register_callback(MONITORING_TOOL, monitoring.events.PY_START, harmless(on_start))
    monitoring.set_events(MONITORING_TOOL, monitoring.events.PY_START)
