import contextlib

import pytest
from probe_harness import Launcher


@pytest.fixture
def launcher():
    with contextlib.ExitStack() as cleanup:
        yield Launcher(cleanup)
