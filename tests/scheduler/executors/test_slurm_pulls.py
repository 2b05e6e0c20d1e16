"""Pull requests on a real Slurm."""

import json

import pytest
from server.providers import TOKEN, GitHub

# It has the mounts that it is asked for and the system's programs, as a container with this machine's image would.
APPTAINER = """#!/bin/bash
echo "$@" >>"$0.log"
options=()
while [[ $1 != /image.sif ]]; do
  [[ $1 != --bind ]] || IFS=, read -ra mounts <<<"$2"
  shift
done
for mount in "${mounts[@]}"; do
  IFS=: read -r source target flag <<<"$mount"
  options+=("$([[ $flag == ro ]] && echo --ro-bind || echo --bind)" "$source" "$target")
done
for folder in /usr /bin /lib /lib64 /etc/hosts /etc/alternatives; do options+=(--ro-bind-try $folder $folder); done
exec bwrap --unshare-pid --proc /proc --dev /dev --dir /tmp "${options[@]}" SITE -- "${@:2}"
"""


@pytest.fixture
def provider(lab, project, service, peers, monkeypatch):
    monkeypatch.setenv("PATH", lab.path)
    monkeypatch.setenv("HOME", str(service.root / "home"))
    (service.root / "home").mkdir()
    return peers(GitHub, service)


def push(project, provider, command, **rules):
    served = provider.service
    project.recipe("a", "true")
    project.commit()
    served.configure({**provider.settings(), "pull_requests": {"pass_env": ["*SAN_OPTIONS"], **rules}}, from_git=True)
    served.start()
    project.write("set_up.sh", f"export SET_UP=$(cat {served.root}/token 2>&- || echo nothing)\n")
    project.recipe("a", command, nodes=2, matrix={"x": [1], "y": [2]})
    provider.push("maintainer")
    served.settle()
    (job,) = served.get("pipelines/1")["jobs"]
    return job


def give_a_container(lab, site="", **container):
    (lab.tools / "apptainer").write_text(APPTAINER.replace("SITE", site))
    (lab.tools / "apptainer").chmod(0o755)
    container = {"runtime": "apptainer", "image": "/image.sif", **container}
    lab.configure(setup=["source set_up.sh"], container=container)


@pytest.mark.parametrize("isolation", ["sandbox", "container"])
def test_neither_the_set_up_lines_nor_the_ranks_reach_the_service_or_slurm(lab, project, provider, isolation):
    root = provider.service.root
    lab.configure(setup=["source set_up.sh"])
    if isolation == "container":
        give_a_container(lab, mounts=[str(root), str(project.marks)], args=[f"--bind={root}", "--env=A=b"])
    sought = [root / "token", project.state / "meshci.db", "$MESHCI_ATTEMPT_DIR/../../variables.json"]
    sought.append(lab.folder / "run/munge.sock")
    look = "; ".join(f'[ ! -e "{path}" ] || echo "found {path}"' for path in sought)
    command = f'echo "$SET_UP"; {look}; touch "$MARKS/written" 2>&-; meshci-probe collectives >/dev/null'
    job = push(project, provider, command, isolation=isolation)
    assert (job["status"], project.log(job["name"])) == ("passed", ["nothing"] * 4), job
    assert list(project.marks.iterdir()) == []
    if isolation == "container":
        words = (lab.tools / "apptainer.log").read_text().split()
        assert ("--contain" in words, "--env=A=b" in words, f"--bind={root}" in words) == (True, True, False)
        assert "go without the mount" in provider.service.log.read_text()


@pytest.mark.parametrize("shown", ["token", "home"])
def test_a_container_to_which_the_site_adds_too_much_runs_nothing(lab, project, provider, shown):
    path = provider.service.root / shown
    give_a_container(lab, site=f"--bind {path} {path}")
    job = push(project, provider, "true")
    assert (job["status"], f"the container shows {path}" in job["diagnosis"]["summary"]) == ("failed", True), job
    assert TOKEN not in json.dumps(job)
