"""`meshci triage` as a first use: no project, and whatever files there are."""

import gzip
import json
import shutil
import subprocess

import pytest
from harness import refusal

LOG = b"""\
step 1 | loss 2.5
[rank2]: Traceback (most recent call last):
[rank2]:   File "/work/train.py", line 7, in <module>
[rank2]: KeyError: 'labels'
"""
FOUND = ("code_error", 2, [3, 4])


def found(result):
    return result["category"], result["rank"], [item["line"] for item in result["evidence"]]


def zstd(data):
    return subprocess.run([shutil.which("zstd")], input=data, capture_output=True, check=True).stdout


FORMS = {
    "plain": lambda log: log,
    "gzip": gzip.compress,
    "joined gzip": lambda log: gzip.compress(log[:30]) + gzip.compress(log[30:]) + bytes(9),
    "zstd": zstd,
    "joined zstd": lambda log: zstd(log[:30]) + zstd(log[30:]),
    "CRLF": lambda log: log.replace(b"\n", b"\r\n"),
    "UTF-16": lambda log: log.decode().encode("utf-16"),
    "a long UTF-16 log in zstd": lambda log: zstd(("😀 " * 100_000 + log.decode()).encode("utf-16")),
    "NUL and Latin-1": lambda log: log.replace(b"step", bytes(999) + b"\xe9tape").replace(b"labels", b"\xff\xfe"),
    "no last newline": bytes.rstrip,
    "a long line": lambda log: b"x" * 5_000_000 + log,
}


@pytest.mark.parametrize("form", FORMS)
def test_it_reads_a_file_or_a_pipe(project, form):
    (project.tree / "job").write_bytes(FORMS[form](LOG))
    with (project.tree / "job").open("rb") as piped:
        results = project.json("triage", "job", "-", stdin=piped)["results"]
    assert [(result["file"], found(result)) for result in results] == [("job", FOUND), ("-", FOUND)]
    assert not project.state.exists()


def test_it_prints_the_cause_and_what_it_set_aside(project):
    project.write("a.out", LOG.decode() + "[rank0]: RuntimeError: Connection reset by peer \x1b[2J\n")
    done = project.call("triage", "a.out")
    assert done.returncode == 0
    assert "  cause     code error: KeyError: 'labels' (train.py:7 in <module>)\n  rank      2\n" in done.stdout
    assert "  set aside line 5: RuntimeError: Connection reset by peer" in done.stdout
    assert "not network: ranks lose their connections when a peer ends" in done.stdout
    assert "\x1b" not in done.stdout


def test_a_folder_gives_its_logs_and_nothing_else(project):
    logs = ["runs/a/stderr.log", "runs/job.e42", "runs/slurm-1.out", "runs/train.log.1.gz"]
    for name in [*logs, "runs/model.pt", "runs/train.py", "runs/.git/x.log", "runs/data.tar.gz"]:
        project.write(name, "")
    assert [result["file"] for result in project.json("triage", "runs")["results"]] == logs
    assert "recipes: error: no file here is named as a log is" in refusal(project.call("triage", "recipes"))


def test_a_jobs_files_get_one_diagnosis(project):
    project.write("runs/a.out", "step 1 | loss 2.5\n")
    project.write("runs/a.err", LOG.decode())
    project.write("runs/b.out", "step 1 | loss 2.5\n")

    def jobs(*flags):
        results = project.json("triage", "runs", *flags)["results"]
        return [(result["file"], len(result["files"]), result["category"]) for result in results]

    assert jobs() == [("runs/a.err", 2, "code_error"), ("runs/b.out", 1, "none")]
    assert jobs("--one-job") == [("runs/a.err", 3, "code_error")]
    assert [category for _, _, category in jobs("--each-file")] == ["code_error", "none", "none"]
    assert project.call("triage", "runs").stdout.startswith("runs/a.err, one of the job's 2 files\n")
    done = project.call("triage", "runs/b.out", "runs/b.err", "--json")
    assert (done.returncode, [result["category"] for result in json.loads(done.stdout)["results"]]) == (2, ["unknown"])


@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_a_cut_archive_is_reported_and_read_as_far_as_it_goes(project, pack):
    frames = b"".join(b"frame #%d: 0x%x\n" % (number, number**5) for number in range(30_000))
    (project.tree / "cut").write_bytes(pack(LOG + frames)[:-500])
    (project.tree / "early").write_bytes(pack(frames + LOG)[:-500])
    (project.tree / "whole").write_bytes(LOG)
    done = project.call("triage", "cut", "missing", "early", "whole", "--json")
    document = json.loads(done.stdout)
    assert done.returncode == 2
    assert [found(result) for result in document["results"]] == [FOUND, ("unknown", None, []), FOUND]
    assert [error["file"] for error in document["errors"]] == ["cut", "missing", "early"]
    assert "cut: error: this archive is cut short" in done.stderr


def test_what_follows_an_archive_is_never_dropped_in_silence(project):
    (project.tree / "joined").write_bytes(gzip.compress(b"step 1 | loss 2.0\n") + LOG)
    done = project.call("triage", "joined")
    assert (done.returncode, "joined: error: this gzip archive is damaged" in done.stderr) == (2, True)


def test_a_damaged_utf16_log_is_reported_with_its_line_and_read_up_to_there(project):
    (project.tree / "cut").write_bytes(LOG.decode().encode("utf-16") + b"x")
    done = project.call("triage", "cut", "--json")
    assert (done.returncode, found(json.loads(done.stdout)["results"][0])) == (2, FOUND)
    assert f"cut:{len(LOG.splitlines()) + 1}: error: this line is not UTF-16LE text" in done.stderr


def test_it_takes_rules_and_refuses_wrong_ones(project):
    (project.tree / "a.out").write_bytes(LOG)
    project.write(
        "own.yaml", "- {id: mine, category: data_access, pattern: 'KeyError: .lab', example: 'KeyError: _lab'}"
    )
    (result,) = project.json("triage", "a.out", "--rules", "own.yaml")["results"]
    assert (result["category"], result["rule"]) == ("data_access", "mine")
    project.write("own.yaml", "\n- {category: data, pattern: a, example: a}")
    assert "own.yaml:2: error: there is no category 'data'" in refusal(
        project.call("triage", "a.out", "--rules", "own.yaml")
    )
