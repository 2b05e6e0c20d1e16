"""Times the dashboard in Chromium, with a year of 1,020 jobs a night stored, and with a log of 1 GB.

It needs what scripts/test installs. The floor is the page that says "no such page", which asks for no document.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from history import YEAR, make_history, meshci
from plan import MESHCI

HERE = Path(__file__).resolve().parent
MOST_KB, MOST_SECONDS, MOST_LOG_RATIO, RUNS = 150, 1, 1.5, 5
FAIL = "[ $RANK != 0 ] || { sleep 20; python3 -c 'import gone'; }"
LINES = "seq -f 'INFO %.0f of a long run, with about as much to say for itself as a line of a real training log has'"
LOGS = {"small": 1_000, "large": 2_500_000}  # Lines of each of four ranks.


def add_logs(root: Path) -> int:
    """Returns their pipeline."""
    for name, lines in LOGS.items():
        ci = {"command": f"{LINES} {lines}; {FAIL}", "nodes": 4}
        (root / f"tree/recipes/{name}.yaml").write_text(json.dumps({"ci": ci}))
    return int(json.loads(meshci(root, "run", *(f"--job={name}" for name in LOGS)))["id"])


def time_views(root: Path, views: dict[str, tuple[str, str]]) -> tuple[dict[str, list[float]], int]:
    """In a service that has just started. Returns each view's seconds, and the bytes of the page."""
    command = [str(MESHCI), "serve", "tree", "--state", "state", "--public", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=root, stderr=subprocess.PIPE) as service:
        try:
            assert service.stderr
            url = f"http://{json.loads(service.stderr.readline())['address']}/"
            with urllib.request.urlopen(urllib.request.Request(url, headers={"Accept-Encoding": "gzip"})) as page:
                size = len(page.read())
            words = ["node", str(HERE / "time_views.cjs"), url, str(RUNS), json.dumps(views)]
            variables = {**os.environ, "NODE_PATH": str(HERE.parent / "web/node_modules")}
            return json.loads(subprocess.check_output(words, env=variables)), size
        finally:
            service.terminate()


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        make_history(root, YEAR)
        for _ in range(2):  # Real nights leave ledgers, and the copied ones have not.
            meshci(root, "run")
        logs = add_logs(root)
        views = {
            "floor": ("nowhere", ".empty"),
            "morning": ("", ".headline h1"),
            "history": ("history", ".grid .cell"),
            "pipeline": (f"pipelines/{YEAR + 2}", ".timeline"),
            **{f"{name} log": (f"pipelines/{logs}/jobs/{name}/log", ".line.target") for name in LOGS},
        }
        seconds, size = time_views(root, views)
    print(f"the page: {size / 1000:.0f} KB compressed; the target is {MOST_KB}")
    again = {name: statistics.median(times[1:]) for name, times in seconds.items()}
    for name, times in seconds.items():
        print(f"{name:10} {times[0]:5.2f} s for its first reader, then {again[name]:5.2f} s")
    ratio = again["large log"] / again["small log"]
    print(f"the morning's target is {MOST_SECONDS} s; the large log takes {ratio:.2f} times as long as the small")
    return 0 if size < MOST_KB * 1000 and max(seconds["morning"]) < MOST_SECONDS and ratio <= MOST_LOG_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
