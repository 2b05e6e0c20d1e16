"""What the commands say of how an incident's jobs stopped failing."""

import re
import shlex

from harness import by_name
from training import add_job, commit_with, turn


def test_a_partly_fixed_incident_blames_who_still_fails_and_its_command_finds_the_fix(project):
    for name in "ab":
        add_job(project, name)
        turn(project, name, lacks="gone")
    broken = project.commit()
    project.run()
    fix = commit_with(project, "a", "Mend a")
    project.write("NOTES.md", "Notes.\n")
    head = project.commit()
    project.run()

    (incident,) = project.json("incidents")["incidents"]
    assert (incident["jobs"], incident["failing"], incident["owners"]) == (["a", "b"], ["b"], ["b-team"])
    reports = {name: project.json("report", "--owner", f"{name}-team") for name in "ab"}
    assert {name: report["status"] for name, report in reports.items()} == {"a": "passed", "b": "failed"}
    report = project.call("report", "--owner", "a-team").stdout
    assert ", for a-team: passed\n" in report
    assert f"fixed     by a commit in {broken[:8]}..{head[:8]}\n" in report
    (command,) = re.findall(r"bisect +(.*)", report)
    assert command in project.call("incidents").stdout
    words = shlex.split(command)
    assert project.json(*words[1 : words.index("--bad") + 2])["culprit"] == fix
    assert f"fixed     a: by {fix[:8]} Mend a" in project.call("incidents").stdout

    (project.tree / "recipes/b.yaml").unlink()
    project.commit()
    project.run()
    assert "removed   not fixed, but gone from scope nightly" in project.call("report").stdout
    (ended,) = project.json("report")["fixed"]
    assert (ended["gone"], ended["jobs"], ended["owners"]) == (True, ["b"], ["b-team"])


def test_a_retry_shows_on_the_night_that_it_repeats_and_is_no_commits_fix(project):
    add_job(project, "a")
    commit_with(project, "a", lacks='$([ "$MESHCI_PIPELINE" != 1 ] || echo gone)')
    project.run()
    project.call("retry", 1)
    retry = {"job": "a", "pipeline": 2, "status": "passed"}
    night = project.json("show", 1)
    assert (by_name(night)["a"]["retry"], night["incidents"][0]["retries"]) == (retry, [retry])
    for words in (["show", 1], ["report"]):
        assert "retried   a: passed in pipeline 2\n" in project.call(*words).stdout
    text = project.call("incidents").stdout
    assert "fixed     by no commit" in text
    assert not re.search(r"bisect|import_error|" + night["incidents"][0]["signature"], text)
