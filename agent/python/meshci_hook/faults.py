"""Keeps the package's own faults from the job."""

from sys import is_finalizing

from .records import give_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import ParamSpec, TypeVar

    Parameters = ParamSpec("Parameters")
    Result = TypeVar("Result")


def is_from_a_signal(error: Exception) -> bool:
    """A signal's handler runs inside whatever Python was doing, and a job's timeout may depend on what it raises.

    A handler is known by its argument, which is the frame that it interrupted.
    """
    step = error.__traceback__
    while step is not None and step.tb_next is not None:
        interrupted, step = step.tb_frame, step.tb_next
        for value in step.tb_frame.f_locals.values():
            if value is interrupted or (type(value) is tuple and any(item is interrupted for item in value)):
                return True
    return False


def harmless(function: "Callable[Parameters, Result]") -> "Callable[Parameters, Result | None]":
    """If the function fails, the record is marked incomplete and the job goes on."""
    is_ending = is_finalizing  # Python empties the modules' globals as it ends.

    def call(*arguments: "Parameters.args", **keywords: "Parameters.kwargs") -> "Result | None":
        try:
            return function(*arguments, **keywords)
        except Exception as error:
            if is_ending():
                return None
            if is_from_a_signal(error):
                raise
            give_up(f"{type(error).__name__}: {error}")
            return None

    return call
