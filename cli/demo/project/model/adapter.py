"""Low-rank adapters."""

ACTIVATIONS_GIB = 2
MILLISECONDS = 100


def forward(step: int, rank: int) -> int | None:
    """Returns the rank that will never reach this step's all-reduce, if there is one."""
    return None
