"""A node's hardware as ci-agent sees it. None of it is recorded: its forms are those of manuals and public logs."""

import json
import os
import shlex
import subprocess
import sys
import time

from harness import BIN, PATIENCE_S

# The names are those of `nvidia-smi --help-query-gpu`, and the values what --format=csv,noheader,nounits prints.
H100 = {
    "name": "NVIDIA H100 80GB HBM3",
    "driver_version": "550.90.07",
    "memory.total": "81559",
    "memory.used": "0",
    "utilization.gpu": "0",
    "utilization.memory": "0",
    "temperature.gpu": "31",
    "ecc.errors.corrected.volatile.total": "0",
    "ecc.errors.uncorrected.volatile.total": "0",
    "remapped_rows.pending": "0",
    "remapped_rows.failure": "0",
    "fabric.state": "Completed",
    "fabric.status": "Success",
}
UNCORRECTED = "ecc.errors.uncorrected.volatile.total"
XID_79 = "NVRM: Xid (PCI:0000:3b:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen off the bus."

# It answers the fields that it is asked for, in that order, and refuses the query for any that it does not know.
NVIDIA_SMI = """import json, sys
fields = sys.argv[2].partition("=")[2].replace("gpu_uuid", "uuid").split(",")
for gpu in json.load(open(sys.argv[1])):
    for field in fields:
        if gpu.get(field) is None:
            print(f'Field "{field}" is not a valid field to query.')
            sys.exit(2)
    print(", ".join(gpu[field] for field in fields))
"""


class FakeNode:
    def __init__(self, folder, name="node01"):
        self.folder, self.name, self.records, self.daemons = folder, name, 0, []
        (folder / "sys").mkdir(parents=True)
        (folder / "kmsg").touch()
        self.path = f"{folder}:{os.environ['PATH']}"
        self.set_gpus({}, {})

    def replace(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / "draft").write_text(text)
        (self.folder / "draft").chmod(0o755)
        (self.folder / "draft").replace(self.folder / name)

    def set_program(self, name, script):
        self.replace(name, f"#!/bin/sh\n{script}\n")

    def set_gpus(self, *changes):
        def gpu(index):
            uuid = f"GPU-{index:08x}-57a2-5cf8-5aa0-7d60d5ee907a"
            return {"index": str(index), "uuid": uuid, "pci.bus_id": f"00000000:{0x3B + index:02X}:00.0", **H100}

        self.replace("gpus.json", json.dumps([{**gpu(index), **change} for index, change in enumerate(changes)]))
        words = [sys.executable, "-S", "-c", NVIDIA_SMI, str(self.folder / "gpus.json")]
        self.set_program("nvidia-smi", f'exec {shlex.join(words)} "$@"')

    def set_port(self, device, state, rate="400 Gb/sec (4X NDR)", link_layer="InfiniBand", board="MT_0000000838"):
        self.replace(f"sys/class/infiniband/{device}/board_id", f"{board}\n")
        for name, value in {"link_layer": link_layer, "rate": rate, "state": state}.items():
            self.replace(f"sys/class/infiniband/{device}/ports/1/{name}", f"{value}\n")

    def log(self, text, priority=4):
        self.records += 1
        with open(self.folder / "kmsg", "a") as kmsg:
            kmsg.write(f"{priority},{self.records},{time.monotonic_ns() // 1000},-;{text}\n SUBSYSTEM=pci\n")

    def command(self, name, *words):
        places = ["--name", self.name, "--kmsg", self.folder / "kmsg", "--sysfs", self.folder / "sys"]
        return [BIN / "ci-agent", name, *places, *map(str, words)]

    def check(self, *words):
        variables = {**os.environ, "PATH": self.path}
        command = self.command("check", *words)
        return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=PATIENCE_S, check=False)

    def start_daemon(self, work_dir, *words):
        command = self.command("daemon", "--work-dir", work_dir, "--interval", 1, *words)
        self.daemons.append(subprocess.Popen(command, env={**os.environ, "PATH": self.path}))

    def stop_daemons(self):
        while self.daemons:
            self.daemons[-1].terminate()
            assert self.daemons.pop().wait(PATIENCE_S) == 0
