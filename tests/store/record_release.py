"""Writes a new folder of released/ with the built programs. Run it when a release changes the schema or a record.

Usage: PYTHONPATH=tests python3 tests/store/record_release.py NAME
"""

import contextlib
import json
import os
import shutil
import sqlite3
import sys
from pathlib import Path

import harness
from harness import Project, wait_for
from server.served import AWAIT_GO, Service
from training import add_job, commit_with, curve

# Paths are stored, so they should say nothing of whoever made the fixture.
SCRATCH = Path("/tmp/meshci-release")
DOCUMENTS = [
    *(f"show {pipeline}" for pipeline in range(1, 6)),
    *(f"{command} 1 good" for command in ("logs", "steps", "samples", "environment")),
    *("logs 1 bad", "history 2 good", "incidents 2 --all", "regressions 2", "diff 1 2", "list"),
    *("quarantine list", "golden log", "bisections", "token list", "audit", "queue status"),
]
RESUMED = [f"{command} last late" for command in ("logs", "steps", "samples")]


def live_through_some_nights(project):
    add_job(project, "good", golden="golden.jsonl")
    add_job(project, "later")
    project.write("golden.jsonl", curve())
    project.recipe("bad", "python3 -c 'import gone'", launcher="node")
    project.recipe("probe", None, probe="ep-parity")
    project.commit()
    service = Service(project).start()
    service.run()
    commit_with(project, "later", lacks="lost")
    service.run()
    service.call("POST", "pipelines/2/jobs/bad/quarantine", {"reason": "Known", "link": "AM-1", "until": "2199-01-01"})
    service.call("POST", "pipelines/2/accept", {"jobs": ["good"], "reason": "Right"})
    service.settle()
    service.stop()
    assert project.json("bisect", "--job", "later")["status"] == "found"
    service.sql("UPDATE tokens SET expires_at = NULL")


def spools_of_a_hang(project):
    """They have most kinds of record. A link keeps each from being cleared away."""
    hang = "head -c 9M /dev/zero >$MARKS/../file; echo 'step 0 | loss 2'; sleep 600"
    project.recipe("hang", hang, stall_timeout="00:00:08", startup_timeout="00:00:08")
    run = project.start("run", "--job", "hang")
    os.link(wait_for(lambda: next(project.state.glob("work/*/attempts/*/*.spool"), None)), SCRATCH / "hang.spool")
    project.finish(run)
    return SCRATCH / "hang.spool"


def outlive_the_driver(project):
    project.recipe("late", f"{AWAIT_GO}; echo 'step 1 | loss 2.5'; python3 -c 'import late'", nodes=2)
    run = project.start("run", "--job", "late")
    project.await_marks(4)
    run.kill()
    (SCRATCH / "go").touch()
    spools = list(project.state.glob("work/*/attempts/*/*.spool"))
    wait_for(lambda: all(b"node_finished" in spool.read_bytes() for spool in spools))
    return spools[0].parent


def record(project, release):
    def write_documents(name, commands):
        documents = {words: project.json(*words.split()) for words in commands}
        assert not any("error" in document for document in documents.values()), documents
        (release / name).write_text(json.dumps(documents, separators=(",", ":")) + "\n")

    live_through_some_nights(project)
    shutil.copy(spools_of_a_hang(project), release)
    attempt = outlive_the_driver(project)
    shutil.copytree(attempt, release / attempt.relative_to(project.state))
    shutil.copytree(project.state / "logs", release / "logs")
    with contextlib.closing(sqlite3.connect(project.state / "meshci.db")) as database:
        marks = [
            f"PRAGMA {name} = {database.execute(f'PRAGMA {name}').fetchone()[0]};"
            for name in ("application_id", "user_version")
        ]
        (release / "meshci.sql").write_text("\n".join([*database.iterdump(), *marks, ""]))
    write_documents("documents.json", DOCUMENTS)
    project.call("resume", "last")
    write_documents("resumed.json", RESUMED)


if __name__ == "__main__":
    folder = Path(__file__).parent / "released" / sys.argv[1]
    folder.mkdir()
    harness.BIN = shutil.copytree(harness.BIN, SCRATCH / "bin")
    os.environ.clear()
    os.environ["PATH"] = "/usr/bin:/bin"
    try:
        record(Project(SCRATCH), folder)
    finally:
        shutil.rmtree(SCRATCH)
