"""What the service runs on: a real Slurm cluster, and two small disks."""

import contextlib
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

LAB = Path(__file__).resolve().parents[2] / "tests/slurm-lab"
NODES = [f"node{number:02}" for number in range(1, 5)]
# A busy machine must not pass for a lost node, and a call of a controller that is away should fail soon.
SLURM_SETTINGS = "SlurmdTimeout=300\nMessageTimeout=5\nKillWait=2"
PATIENCE_S = 300

T = TypeVar("T")


def wait_for(what: str, condition: Callable[[], T | None]) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE_S} s for {what}")
        time.sleep(0.1)
    return value


class Site:
    def __init__(self, root: Path) -> None:
        self.root, self.lab, self.starts = root, root / "lab", root / "starts"
        self.state_disk, self.work_disk = root / "state-disk", root / "work-disk"
        self.state, self.work = self.state_disk / "state", self.work_disk / "work"

    def control(self, verb: str, *words: str) -> None:
        variables = {**os.environ, "SLURM_LAB_CONF": SLURM_SETTINGS}
        subprocess.run([LAB, verb, self.lab, *words], env=variables, stdout=subprocess.DEVNULL, check=True)

    def slurm(self, command: str, *words: str) -> str:
        """Waits out a controller that is away."""

        def call() -> subprocess.CompletedProcess[str] | None:
            argv = [str(self.lab / "bin" / command), *words]
            done = subprocess.run(argv, capture_output=True, text=True, cwd=self.root, check=False)
            return done if done.returncode == 0 else None

        return wait_for(f"{command} {words}", call).stdout.strip()

    def controller_has_ended(self) -> bool:
        find = [str(LAB), "on", str(self.lab), "ctld", "pgrep", "--exact", "slurmctld"]
        return subprocess.run(find, capture_output=True, check=False).returncode != 0

    def processes(self) -> list[str]:
        """The agents, and all that jobs have started."""
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                words = (folder / "cmdline").read_bytes()
                if bytes(self.work) in words or bytes(self.starts) in (folder / "environ").read_bytes():
                    found.append(words.replace(b"\0", b" ").decode(errors="replace"))
        return found


@contextlib.contextmanager
def running_site() -> Iterator[Site]:
    # In /tmp, since the lab's Unix sockets need short names.
    with tempfile.TemporaryDirectory(prefix="soak-", dir="/tmp") as folder, contextlib.ExitStack() as undo:
        site = Site(Path(folder))
        site.starts.touch()
        for disk in (site.state_disk, site.work_disk):
            disk.mkdir()
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=512m", "tmpfs", disk], check=True)
            undo.callback(subprocess.check_call, ["umount", "--lazy", str(disk)])
        site.control("up", str(len(NODES)))
        undo.callback(site.control, "down")
        yield site
