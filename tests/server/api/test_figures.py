"""Figures that the commands and the API must give alike. tests/web/figures.spec.ts has them on the page."""

import re

from harness import by_name, refusal
from training import add_job, commit_with


def said_alike(project, service, *words):
    said = project.call(*words).stdout
    assert service.cli(*words).stdout == said
    return said


def test_excused_failures_are_counted_apart_and_failed_runs_are_in_the_history(project, service):
    add_job(project, "a")
    project.recipe("may_fail", "exit 1", allow_failure=True)
    project.recipe("too_big", "true", nodes=9, allow_failure=True)
    project.commit()
    service.start().run()
    commit_with(project, "a", mem=77.4, lacks="gone")
    service.run()
    project.json("quarantine", "add", 2, "a", "--reason", "Known", "--link", "T-7")
    said = service.cli("run")
    tally = "1 failed (allowed), 1 failed (in quarantine), 1 blocked (allowed)"
    assert (said.returncode, tally in said.stdout, tally in project.call("list").stdout) == (0, True, True)
    commit_with(project, "a", lacks="another")
    service.run()

    listed = project.json("list")["pipelines"]
    assert [one["tally"] for one in listed] == [project.json("show", one["id"])["tally"] for one in listed]
    assert listed[0]["tally"][0] == {"status": "failed", "excused": None, "count": 1}
    assert listed[1]["job_counts"]["failed"] == 2
    assert by_name(service.get("pipelines/4/nights"))["a"]["excused"] == {"3": "quarantined"}
    assert "After, it fails (in quarantine)" in said_alike(project, service, "diff", 1, 3)

    history = project.json("history", 3, "a")
    assert [point["value"] for point in history["metrics"]["peak_mem_gib"]] == [50]
    passed, failed, known = (run["failure"] for run in history["runs"])
    assert (passed, failed["excused"], known["excused"]) == (None, None, "quarantined")
    assert (failed["reached"]["peak_mem_gib"], "duration_s" in failed["reached"]) == (77.4, False)
    assert re.search(r"\n2 .* failed: import.error .* 77\.4", said_alike(project, service, "history", 3, "a"))


def test_a_date_or_a_commit_stands_for_its_night(project, service):
    add_job(project, "a")
    commits = []
    for night in range(3):
        commits.append(project.commit(f"Night {night}"))
        project.run()
    project.run("--job", "a")
    project.run("--branch", "other")
    service.sql("UPDATE pipelines SET created_at = strftime('%s', '2026-03-0' || min(id, 3) || ' 02:00') * 1000000")
    service.sql("UPDATE pipelines SET created_at = created_at + 1 WHERE id = 5")
    service.start()

    def ends(diff):
        return diff["before"]["pipeline"], diff["after"]["pipeline"]

    assert ends(project.json("diff", "2026-03-01", "main")) == (1, 3)
    assert ends(project.json("diff", commits[1][:9].upper(), "2026-03-03")) == (2, 5)
    assert "(pipeline 3)" in said_alike(project, service, "diff", 1, "2026-03-03", "--branch", "main", "--job", "a")
    assert ends(service.get("diff?before=2026-03-01&after=main&before_utc_offset=-480")) == (2, 3)
    assert "on 'main' began on 2026-03-09" in refusal(project.call("diff", "2026-03-09", "main"))
    assert "matches 'typo'" in refusal(project.call("diff", 1, 3, "--job", "a", "--job", "a,typo"))
    assert "a date such as" in refusal(project.call("diff", "2026-02-30", "main"))
    assert "no night has ended at a commit" in refusal(project.call("diff", project.commit(), "main"))
    service.sql("UPDATE pipelines SET commit_sha = 'abcd' || id")
    assert "5 commits begin with 'abcd'" in refusal(project.call("diff", "abcd", "main"))


def test_a_list_of_jobs_is_split_only_between_their_names(project):
    for name in ("a", "b", "b,c", "c", "two words", "x=1,y=2"):
        project.recipe(name, "true")
    for text, names in {
        "a,c": {"a", "c"},
        " a ,\tb, ": {"a", "b"},
        "b,c": {"b,c"},
        "b c": {"b", "c"},
        "a,x=1,y=2,two words": {"a", "x=1,y=2", "two words"},
        "x*,y=2 a": {"a", "x=1,y=2"},
    }.items():
        assert set(project.plan("--job", text)) == names, text
    assert "matches 'gone'" in refusal(project.call("plan", "--job", "a, gone"))
    assert "did you mean x=1,y=2" in refusal(project.call("plan", "--job", "x=1,y=3"))


def test_a_wait_begins_with_the_pipeline_or_the_attempt_before(project, service):
    xid = "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus."
    project.recipe("a", f"[ $MESHCI_ATTEMPT = 2 ] || {{ echo '{xid}'; exit 1; }}", launcher="node")
    project.call("queue", "pause")
    begun = service.start().get(f"pipelines/{service.begin()}")
    assert begun["jobs"][0]["waiting_since"] == begun["created_at"]
    assert "queue is paused" in service.cli("show", 1).stdout
    service.cli("queue", "resume")
    (job,) = service.ended(1)["jobs"]
    first, second = job["attempts"]
    assert [one["waiting_since"] for one in (first, second, job)] == [begun["created_at"], first["ended_at"], None]
    service.sql("UPDATE attempts SET started_at = started_at + 3660e6, ended_at = ended_at + 3660e6 WHERE number = 2")
    assert re.search(r"WAITED.*\npassed +a +1 +1h0\dm ", project.call("show", 1).stdout)

    # The job had only that host, and is still put on it, since the cause is one that hosts have.
    worst = project.json("nodes", "--failures")["hosts"][0]
    assert (worst["host"], worst["arose"], worst["host_faults"]) == (first["hosts"][0], 1, 1)
    assert "100.0%" in said_alike(project, service, "nodes", "--failures", "--days", 3)
