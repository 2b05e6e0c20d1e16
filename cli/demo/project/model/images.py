"""The image encoder."""

ACTIVATIONS_GIB = 9
MILLISECONDS = 250


def forward(step: int, rank: int) -> int | None:
    """Returns the rank that will never reach this step's all-reduce, if there is one."""
    return None
