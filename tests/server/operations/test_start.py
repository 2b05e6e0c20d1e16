"""The command line and the service start and retry a pipeline alike."""

import json
import shutil
import subprocess

from harness import by_name, problems, refusal

FAILS_ONCE = '! mkdir "$MARKS/../tried" && grep old version'


def test_a_retry_runs_what_failed_at_the_old_commit_with_the_old_limits(project):
    project.recipe("fine", "true")
    project.recipe("unlucky", FAILS_ONCE, launcher="node")
    project.write("version", "old")
    commit = project.commit()
    first = project.json("run", "--retries", 0, "--gpu-hours", 7)
    project.write("version", "new")
    project.commit()

    again = project.json("retry", 1, "--junit", project.marks / "out.xml")
    assert (again["status"], list(by_name(again))) == ("passed", ["unlucky"])
    assert (again["commit"], again["tree"], again["branch"]) == (commit, first["tree"], first["branch"])
    assert again["policy"] == first["policy"]
    assert 'tests="1"' in (project.marks / "out.xml").read_text()
    assert "every job of pipeline 2 has passed" in refusal(project.call("retry", "last"))
    assert list(by_name(project.json("retry", 1, "--job", "f*"))) == ["fine"]


def test_what_cannot_be_run_again_is_refused(project, service):
    project.recipe("a", "false")
    project.run()
    assert "were not committed" in refusal(project.call("retry", 1))
    project.commit()
    service.start().run()
    assert "pipeline 2 is the service's" in refusal(project.call("retry", 2))
    project.run()
    shutil.move(project.tree, project.tree.with_name("moved"))
    assert "is not a folder" in refusal(project.call("retry", 3, cwd=project.marks))


def test_the_service_suggests_time_limits(project, service):
    project.recipe("a", "true", time="04:00:00")
    project.commit()
    service.start()
    assert [problems(service.run()["a"]) for _ in range(4)] == [[], [], [], [("warning", "time_limit_unfit")]]
    assert json.loads(service.cli("plan", "--json").stdout) == project.json("plan")


def test_the_service_logs_what_the_snapshot_left_out(project, service):
    subprocess.run(["git", "init", "-q", project.tree], check=True)
    project.write(".gitignore", "*.bin")
    with (project.tree / "weights.bin").open("wb") as file:
        file.truncate(100 << 20)
    project.recipe("a", "true")
    service.start().run()
    (warning,) = service.events("pipeline_warning")
    assert (warning["pipeline"], warning["error"].endswith("ignored by git: weights.bin")) == (1, True)


def test_a_word_names_the_same_pipeline_here_and_on_the_service(project, service):
    project.recipe("train", "true")
    project.commit()
    service.start().run()
    service.run(jobs=["train"])
    for word, number in [("1", 1), ("last", 2), ("night", 1), ("newest", 2)]:
        assert project.json("show", word)["id"] == service.get(f"pipelines/{word}")["id"] == number
    for words, says in [
        (("show", "7th"), "is not a pipeline's number"),
        (("steps", 1, "trian"), "did you mean train?"),
    ]:
        assert says in refusal(project.call(*words))
        assert says in refusal(service.cli(*words))
