"""Says which Python this is, and where it looks for packages. The agent reads those from there."""

import os
import sys

from . import records

# The agent needs these to tell the rank, and which CUDA and NCCL are used. Any other may be a secret.
VARIABLES = ("RANK", "CUDA_HOME", "CUDA_PATH", "CUDA_VERSION", "NCCL_VERSION", "LD_LIBRARY_PATH")
LONGEST_COMMAND = 4096


def describe() -> None:
    with open("/proc/self/cmdline", "rb") as file:  # sys.argv lacks Python's own options, and the name after -m.
        words = os.fsdecode(file.read(LONGEST_COMMAND)).rstrip("\0").split("\0")
    records.append(
        "pythons",
        f"pid={os.getpid()}",
        f"parent={os.getppid()}",
        f"version={sys.version.split()[0]}",
        f"program={sys.executable}",
        f"prefix={sys.prefix}",
        f"directory={os.readlink('/proc/self/cwd')}",
        *(f"argument={word}" for word in words[1:]),
        *(f"folder={folder}" for folder in sys.path),
        *(f"variable={name}={os.environ[name]}" for name in VARIABLES if name in os.environ),
    )
