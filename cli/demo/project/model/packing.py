"""Packs short samples into one sequence."""

ACTIVATIONS_GIB = 3
MILLISECONDS = 50


def forward(step: int, rank: int) -> int | None:
    """Returns the rank that will never reach this step's all-reduce, if there is one."""
    return None
