"""Attention over long sequences."""

ACTIVATIONS_GIB = 16
MILLISECONDS = 500


def forward(step: int, rank: int) -> int | None:
    """Returns the rank that will never reach this step's all-reduce, if there is one."""
    return None
