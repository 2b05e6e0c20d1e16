"""`golden accept` loses nothing that the old file held."""

import json
import os

import pytest
from harness import Project

OLD = '{"step": 1, "loss": 9, "tokens": 7, "host": "gpu1"}\n'


def run_and_accept(project: Project) -> str:
    project.recipe("a", """echo '{"step": 1, "loss": 2.5, "tokens": 8}'""", golden="golden/a.jsonl")
    project.commit()
    project.run()
    done = project.call("golden", "accept", "last", "a", "--reason", "New data", "--by", "me")
    assert done.returncode == 0, done.stderr
    return done.stderr


def test_other_columns_links_and_the_mode_stay(project: Project) -> None:
    project.write("golden/a.jsonl", OLD)
    golden = project.tree / "golden/a.jsonl"
    golden.chmod(0o640)
    os.link(golden, project.marks / "twin")
    run_and_accept(project)
    assert json.loads((project.marks / "twin").read_text()) == {"step": 1, "loss": 2.5, "tokens": 8, "host": "gpu1"}
    assert (golden.stat().st_mode & 0o777, golden.stat().st_nlink) == (0o640, 2)
    assert list(golden.parent.iterdir()) == [golden]


@pytest.mark.parametrize("how", ["ignored", "skip-worktree"])
def test_a_file_that_git_cannot_restore_is_copied_first(project: Project, how: str) -> None:
    project.write(".gitignore", "golden/\n" if how == "ignored" else "")
    project.write("golden/a.jsonl", OLD.replace("9", "8"))
    project.write("golden/a.jsonl.orig", "An earlier copy.\n")
    project.commit()
    if how == "skip-worktree":
        project.git("update-index", "--skip-worktree", "golden/a.jsonl")
    project.write("golden/a.jsonl", OLD)
    assert "a.jsonl.orig.orig" in run_and_accept(project)
    assert (project.tree / "golden/a.jsonl.orig").read_text() == "An earlier copy.\n"
    assert (project.tree / "golden/a.jsonl.orig.orig").read_text() == OLD
