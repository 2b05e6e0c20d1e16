"""Attention, which every model has."""

ACTIVATIONS_GIB = 14
MILLISECONDS = 400


def forward(step: int, rank: int) -> int | None:
    """Returns the rank that will never reach this step's all-reduce, if there is one."""
    return None
