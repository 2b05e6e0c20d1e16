"""The router and its experts."""

ACTIVATIONS_GIB = 12
MILLISECONDS = 300


def forward(step: int, rank: int) -> int | None:
    """Returns the rank that will never reach this step's all-reduce, if there is one."""
    return None
