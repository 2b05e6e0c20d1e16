"""Runs `ci-agent exec` with no driver, and reads its spool."""

import json
import os
import struct
import subprocess
import sys

from harness import BIN, PATIENCE_S

UNTIL_END = "import os, time\nwhile not os.path.exists('end'): time.sleep(0.02)\n"


def write(path, text, mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def install(folder, name, version, origin=None):
    record = folder / f"{name.replace('-', '_')}-{version}.dist-info"
    write(record / "METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    if origin:
        write(record / "direct_url.json", json.dumps(origin))
    return record


class LoneAgent:
    """Runs the agent alone. Of its two virtual environments `other` is on PATH, and `.venv` is in the checkout."""

    def __init__(self, root):
        self.root, self.tree, self.agents = root, root / "the tree", []
        self.venv = self.tree / ".venv"
        self.site, self.other_site = self.make_venv(self.venv, "2"), self.make_venv(root / "other", "1")
        self.variables = {
            "PATH": f"{root}/other/bin:{root}/bin:/usr/bin:/bin",
            "HOME": str(root),
            "VENV": str(self.venv),
        }
        write(self.tree / "train.py", "import missing")
        write(self.tree / "wait.py", UNTIL_END)

    @staticmethod
    def make_venv(folder, version):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True, timeout=PATIENCE_S)
        (site,) = folder.glob("lib/*/site-packages")
        install(site, "lib", version)
        return site

    def start(self, command, node=0, launcher="ranks", path=os.environ["PATH"], launch=None, **variables):
        self.folder = self.root / f"attempt-{len(self.agents)}"
        self.spool = self.folder / f"node-{node}.spool"
        variables = {**self.variables, "CUDA_VISIBLE_DEVICES": "", **variables}
        launch = {
            "command": command,
            "launcher": launcher,
            "nodes": node + 1,
            "time_limit_s": PATIENCE_S,
            **(launch or {}),
        }
        write(self.folder / "launch.json", json.dumps({**launch, "checkout": str(self.tree), "variables": variables}))
        write(self.folder / "port", "29500")
        words = [BIN / "ci-agent", "exec", self.folder, "--node", str(node), "--master-addr", "127.0.0.1"]
        self.agents.append(subprocess.Popen(words, env={**os.environ, "PATH": path}))

    def raw_events(self):
        data, found = self.spool.read_bytes() if self.spool.exists() else b"", []
        while len(data) >= 32 and len(data) >= (size := struct.unpack_from("<I", data, 4)[0]):
            body = 32 + struct.unpack_from("<H", data, 10)[0]
            found.append((data[32:body].decode(), data[body:size]))
            data = data[size:]
        return found

    def events(self, kind=None):
        found = self.raw_events()
        return [json.loads(body) for name, body in found if name == kind] if kind else [name for name, _ in found]

    def finish(self, strays=0):
        self.agents[-1].wait(PATIENCE_S)
        assert self.events()[-1] == "node_finished"
        assert self.events("node_finished")[0]["strays_killed"] == strays
        return (self.events("environment") or [None])[-1]

    def run(self, command, **options):
        self.start(command, **options)
        return self.finish()

    def end(self):
        (self.tree / "end").touch()
        return self.finish()

    def close(self):
        for agent in self.agents:
            agent.terminate()
            agent.wait(PATIENCE_S)
