"""What is removed of pipelines that have ended, by default and by `meshci prune`."""

import contextlib
import os
import sqlite3

from harness import by_name, contents, refusal

SAVES = """echo 'step 1 | loss 2.0'; echo saved | tee added > "$MESHCI_OUTPUT_DIR/result\""""


def age(project, pipeline, days):
    with contextlib.closing(sqlite3.connect(project.state / "meshci.db")) as database, database:
        database.execute("UPDATE pipelines SET ended_at = ended_at - ? WHERE id = ?", (days * 86400 * 10**6, pipeline))


def snapshots(project):
    return sorted(path.read_text() for path in project.state.glob("work/*/checkout/night"))


def test_only_the_latest_failure_keeps_its_snapshot_and_only_for_a_week(project):
    def night(name, command):
        project.write("night", name)
        project.recipe("a", command, launcher="node")
        project.run()
        return snapshots(project)

    assert night("1", f"{SAVES}; false") == ["1"]
    assert night("2", "false") == ["2"]
    assert night("3", "false") == ["3"]
    assert night("4", "true") == ["3"]
    age(project, 3, 8)
    assert night("5", "true") == []
    (workspace,) = (project.state / "work").iterdir()
    assert (workspace / "output/a/result").exists()
    assert (workspace / "jobs/a/1/added/added").exists()


def test_prune_removes_old_outputs_and_older_logs_and_keeps_results(project, tmp_path):
    project.configure(work_dir=str(tmp_path / "work"))
    project.recipe("a", SAVES, launcher="node")
    for pipeline, days in ((1, 91), (2, 15), (3, 13)):
        project.run()
        age(project, pipeline, days)

    before = contents(tmp_path / "work"), contents(project.state / "logs")
    told = project.json("prune", "--dry-run")
    assert (told["files"], told["logs"], told["dry_run"]) == ([1, 2], [1], True)
    assert (contents(tmp_path / "work"), contents(project.state / "logs")) == before

    assert project.json("prune") == told | {"dry_run": False}
    after = contents(tmp_path / "work") | contents(project.state / "logs")
    assert len(list(tmp_path.glob("work/*/output/a/result"))) == 1
    assert told["bytes"] >= sum(len(data) for path, data in (before[0] | before[1]).items() if path not in after)
    assert "step 1" in project.call("logs", 2, "a").stdout
    assert by_name(project.json("show", 1))["a"]["metrics"]["last_loss"] == 2
    assert project.call("prune").stdout.startswith("Nothing")
    assert "--logs-days" in refusal(project.call("prune", "--logs-days", -1))


def test_prune_spares_what_is_running_and_takes_what_a_killed_run_left(project):
    project.recipe("a", f'{SAVES}; touch "$MARKS/a"; until [ -e "$MARKS/go" ]; do sleep 0.05; done; cat added')
    run = project.start("run")
    project.await_marks(1)
    folders = [project.state / name for name in ("work/old", "exports/old", "work/new", "exports/new")]
    for folder in folders:
        (folder / "checkout").mkdir(parents=True)
    for folder in (*folders[:2], *(path.parent for path in project.state.glob("work/*/attempts"))):
        os.utime(folder, (0, 0))
    told = project.json("prune", "--files-days", 0, "--logs-days", 0)
    assert (told["files"], told["logs"]) == ([], [])
    assert [folder.exists() for folder in folders] == [False, False, True, True]
    (project.marks / "go").touch()
    assert project.finish(run).returncode == 0
