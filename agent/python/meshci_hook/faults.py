"""Keeps the package's own faults from the job."""

from sys import is_finalizing

from .records import give_up

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import ParamSpec, TypeVar

    Parameters = ParamSpec("Parameters")
    Result = TypeVar("Result")

# The package's code, and that which it calls.
OWN_MODULES = ("meshci_hook", "os", "posixpath", "genericpath", "importlib", "_frozen_importlib", "json", "urllib")


def is_the_jobs(error: Exception) -> bool:
    """A signal's handler runs inside whatever Python was doing, and a job's timeout may depend on what it raises."""
    step = error.__traceback__
    while step is not None and step.tb_frame.f_globals.get("__name__", "").partition(".")[0] in OWN_MODULES:
        step = step.tb_next
    return step is not None


def harmless(function: "Callable[Parameters, Result]") -> "Callable[Parameters, Result | None]":
    """If the function fails, the record is marked incomplete and the job goes on."""
    is_ending = is_finalizing  # Python empties the modules' globals as it ends.

    def call(*arguments: "Parameters.args", **keywords: "Parameters.kwargs") -> "Result | None":
        try:
            return function(*arguments, **keywords)
        except Exception as error:
            if is_ending():
                return None
            if is_the_jobs(error):
                raise
            give_up(f"{type(error).__name__}: {error}")
            return None

    return call
