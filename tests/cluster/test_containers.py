"""Jobs in an image with little more than a shell: under Apptainer, and under pyxis if MESHCI_PYXIS is its plug-in."""

import os
import re
import shutil
import subprocess

import pytest
from harness import blame, wait_for
from lab import GATED, MARK, STEP, causes, running_cluster
from server.providers import GitHub

PASSED = [("passed", None)]
PYXIS = os.environ.get("MESHCI_PYXIS")
PROGRAMS = ["bash", "cat", "env", "mktemp", "nproc", "sh", "sleep", "stat", "touch", "uname"]


@pytest.fixture(scope="module", params=["apptainer", *(["pyxis"] if PYXIS else [])])
def runtime(request):
    return request.param


@pytest.fixture(scope="module")
def module_slurm(runtime, tmp_path_factory):
    plugins = tmp_path_factory.mktemp("slurm") / "plugstack.conf"
    plugins.write_text(f"required {PYXIS} runtime_path={plugins.parent}/pyxis\n" if runtime == "pyxis" else "")
    with running_cluster(f"PlugStackConfig={plugins}", network=True) as folder:
        yield folder


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """A SquashFS, which both runtimes take. It has no C++ library."""
    root = tmp_path_factory.mktemp("image") / "root"
    programs = [f"/bin/{name}" for name in PROGRAMS]
    needed = subprocess.run(["ldd", *programs], capture_output=True, text=True, check=True).stdout
    for file in {*programs, *re.findall(r"(/\S+) \(", needed)}:
        (root / file[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, root / file[1:])
    for folder in ("dev", "etc", "proc", "root", "sys", "tmp", "var/tmp"):
        (root / folder).mkdir(parents=True)
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    (root / "name").write_text("the image\n")
    subprocess.run(["mksquashfs", root, f"{root}.sqsh", "-quiet", "-no-progress"], check=True)
    return f"{root}.sqsh"


@pytest.fixture
def contain(lab, project, runtime, image):
    # A user namespace is what every user but root gets from an Apptainer that is not set-uid.
    (lab.tools / "apptainer").write_text(f'#!/bin/sh\nshift\nexec {shutil.which("apptainer")} exec --userns "$@"\n')
    (lab.tools / "apptainer").chmod(0o755)

    def configure(image=image, mounts=(), **cluster):
        container = {"runtime": runtime, "image": image, "mounts": [str(project.marks), *mounts]}
        lab.configure(container=container, **cluster)

    configure()
    return configure


def test_the_doctor_passes(lab, contain):
    doctor = lab.call("doctor")
    assert doctor.returncode == 0, doctor.stdout


def test_jobs_get_the_image_their_mounts_and_their_variables(lab, project, contain, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/file").write_text("data\n")
    contain(mounts=[f"{tmp_path}/data:/data:ro"], setup=["export FROM_SETUP=set"])
    look = 'cat /name /data/file; touch /data/new 2>&-; echo "$FROM_SETUP $OWN $(uname -n) $CUDA_VISIBLE_DEVICES"'
    project.recipe("looks", look, nodes=2, env_vars={"OWN": "it's"})
    project.recipe("raises", f"{STEP}; [ $RANK != 3 ] || {{ echo 'KeyError: 1'; exit 1; }}; sleep 1000", nodes=2)
    project.recipe("probe", None, nodes=2, probe="ep-parity")
    jobs = lab.run()
    host = jobs["looks"]["attempts"][0]["hosts"][1]
    assert project.log("looks", "--rank", 3) == ["the image", "data", f"set it's {host} 0,1"]
    assert not (tmp_path / "data/new").exists()
    assert blame(jobs["raises"]) == ("code_error", 3)
    assert [causes(jobs[name]) for name in ("looks", "probe")] == [PASSED, PASSED], jobs["probe"]["diagnosis"]


@pytest.mark.parametrize("missing", ["image", "mount"])
def test_a_container_that_cannot_start_says_why(lab, project, contain, missing):
    contain(**{"image": "/no/such.sqsh"} if missing == "image" else {"mounts": ["/no/such"]})
    project.recipe("a", MARK, nodes=2)
    job = lab.run()["a"]
    assert causes(job) == [("failed", "environment")]
    assert "/no/such" in job["diagnosis"]["summary"]


def test_no_rank_starts_before_a_late_nodes_container(lab, project, contain):
    gate = project.marks / "gate"  # Under pyxis it runs inside the container.
    gate.write_text('#!/bin/sh\nuntil [ "$SLURM_PROCID" = 0 ] || [ -e "$0.open" ]; do sleep 0.1; done\n')
    gate.chmod(0o755)
    contain(srun_args=[f"--task-prolog={gate}"])
    project.recipe("a", '[ -e "$MARKS/gate.open" ]', nodes=2)
    run = lab.start("run")
    lab.await_attempt("a", lambda attempt: "no agent has started on" in (attempt["waiting_for"] or ""))
    (project.marks / "gate.open").touch()
    assert causes(lab.finish(run)["a"]) == PASSED


@pytest.mark.parametrize("by", ["meshci", "scancel", "preemption"])
def test_a_stop_reaches_the_ranks(lab, project, contain, by):
    # The trap starts no program, since Slurm's SIGTERM also ends the squashfuse that serves Apptainer's image.
    project.recipe("a", f"""trap ': >"$MARKS/told.$RANK"; exit' TERM; {GATED}""", nodes=2)
    run = lab.start("run")
    project.await_marks(4)
    if by == "meshci":
        lab.call("cancel", 1)
    elif by == "scancel":
        lab.slurm("scancel", lab.await_attempt("a", lambda attempt: attempt["slurm_job_id"])["slurm_job_id"])
    else:
        urgent = lab.occupy(4, "--partition=urgent")
        wait_for(lambda: lab.states()[0] == "PREEMPTED")
        lab.slurm("scancel", urgent)
    wanted = {
        "meshci": [("cancelled", None)],
        "scancel": [("failed", "cancelled")],
        "preemption": [("failed", "preempted"), *PASSED],
    }
    assert causes(lab.finish(run)["a"]) == wanted[by]
    assert len(list(project.marks.glob("told.*"))) == 4
    wait_for(lambda: not project.processes())


def test_a_pull_request_reaches_neither_the_service_nor_slurm(lab, project, contain, service, peers, monkeypatch):
    home = service.root / "home"
    home.mkdir()
    (home / "key").write_text("secret")
    monkeypatch.setenv("PATH", lab.path)
    monkeypatch.setenv("HOME", str(home))
    provider = peers(GitHub, service)
    project.recipe("a", "true")
    project.commit()
    service.configure({**provider.settings(), "pull_requests": {"isolation": "container"}}, from_git=True)
    service.start()
    sought = [service.root / "token", project.state / "meshci.db", home / "key", lab.folder / "run/munge.sock"]
    look = "; ".join(f'[ ! -e "{path}" ] || echo "found {path}"' for path in sought)
    project.recipe("a", f'cat /name; {look}; touch "$MARKS/written" 2>&-; meshci-probe collectives >/dev/null', nodes=2)
    provider.push("maintainer")
    service.settle()
    (job,) = service.get("pipelines/1")["jobs"]
    assert (job["status"], project.log(job["name"])) == ("passed", ["the image"] * 4), job["diagnosis"]
    assert list(project.marks.iterdir()) == []
