"""From a webhook to a posted status."""

import time

import pytest
from harness import by_name, wait_for
from server.providers import GitHub, GitLab
from server.served import AWAIT_GO


@pytest.fixture(params=[GitHub, GitLab])
def provider(request, project, service, peers):
    made = peers(request.param, service)
    for name in ("touched", "untouched"):
        project.recipe(name, "true", launcher="node")
    project.recipe("old", "python3 -c 'import old_fault'", launcher="node")
    project.commit()
    service.configure(made.settings(), from_git=True)
    service.start()
    return made


def test_a_trusted_push_runs_what_it_touches_and_tells_new_failures_from_old(project, service, provider):
    service.run()
    for _ in range(3):
        provider.add_comment("stranger", "<!-- meshci -->\nAll is well")
    project.recipe("old", "python3 -c 'import old_fault'", launcher="node", time="5:00")
    project.recipe("touched", "python3 -c 'raise KeyError(\"@all\\n/merge\")'", launcher="node")
    project.recipe("unfit", "true", nodes=0)
    assert provider.push("maintainer").status == 202
    service.settle()
    assert sorted(by_name(service.get("pipelines/2"))) == ["old", "touched", "unfit"]
    assert provider.states() == [provider.running, provider.failed]
    new, old = provider.own_comment().split("Already failing on `main`")
    assert ("`touched`" in new, "`unfit`: cannot start" in new, "`old`" in old) == (True, True, True)
    assert "\n/merge" not in new

    project.recipe("touched", "true", launcher="node", time="5:00")
    (project.tree / "recipes/unfit.yaml").unlink()
    provider.push("maintainer")
    service.settle()
    assert provider.states()[-1] == "success"
    assert "No new failure of 2 jobs; 1 already on the base branch" in provider.own_comment()
    assert service.get("pipelines/night/report")["pipeline"] == 1
    refusal = service.call("POST", "pipelines/3/accept", {"jobs": ["touched"], "reason": "It is faster"})
    assert (refusal.status, "pipeline 3 tested a pull request" in refusal.json["detail"]) == (422, True)


def test_a_flaky_pull_request_makes_no_job_of_its_base_flaky(project, service, provider):
    flake = "python3 -c 'import race'"
    project.recipe("touched", f'[ -e "$MARKS/luck" ] || {flake}', launcher="node")
    provider.push("maintainer")
    service.settle()
    (project.marks / "luck").touch()
    retry = service.call("POST", "pipelines/1/retry", {}).json["id"]
    assert [by_name(service.ended(one))["touched"]["status"] for one in (1, retry)] == ["failed", "passed"]
    project.git("switch", "main")
    project.recipe("touched", flake, launcher="node")
    project.commit()
    assert service.run(jobs=["touched"])["touched"]["status"] == "failed"
    assert service.get("pipelines/newest/flaky")["flaky"] == []


def test_a_strangers_commit_runs_only_once_it_is_approved_and_a_later_one_cancels_it(project, service, provider):
    provider.author = "stranger"
    project.recipe("touched", AWAIT_GO, launcher="node")
    provider.push("stranger")
    service.settle()
    first = provider.head
    assert (provider.states(), f"/ok to test {first}" in provider.own_comment()) == ([provider.waiting], True)

    provider.send(*provider.labelled("maintainer"))
    provider.send(*provider.commented("meshci-bot", provider.own_comment()))
    provider.comment("stranger", "/ok to test")
    for by, text in (
        ("stranger", f"/ok to test {first}"),
        ("writer", f"/ok to test {first}"),
        ("maintainer", "/ok to test"),
        ("maintainer", f"/ok to test {first[:7]}"),
        ("maintainer", f"> /ok to test {first}\n\nNot yet."),
        ("maintainer", f"/ok to test {project.git('rev-parse', 'main')}"),
    ):
        provider.comment(by, text)
    service.settle()
    assert service.get("pipelines")["pipelines"] == []
    replies = provider.own_comments("<!-- meshci reply")
    assert [("whole hash" in one, "is not the head" in one) for one in replies] == [(True, False)] * 2 + [(False, True)]
    assert all(f"`/ok to test {first}`" in one for one in replies)

    provider.comment("maintainer", f"/ok to test {first}")
    project.await_marks(1)
    provider.push("stranger")
    assert service.ended(1)["status"] == "cancelled"
    provider.comment("maintainer", f"/ok to test {first}")
    service.settle()
    assert [one["commit"] for one in service.get("pipelines")["pipelines"]] == [first]
    assert (provider.states(first)[-1], provider.states()) == (provider.cancelled, [provider.waiting])
    assert f"/ok to test {provider.head}" in provider.own_comment()
    assert [(one["actor"], one["detail"]) for one in service.get("audit")["entries"] if "vouched" in one["action"]] == [
        ("maintainer", first)
    ]


def test_a_strangers_push_to_a_trusted_authors_branch_waits_and_writers_can_be_trusted(project, service, provider):
    service.configure(provider.settings(trust_writers=True), from_git=True)
    service.reload()
    provider.push("stranger")
    provider.send(*provider.reopened("maintainer"))
    service.settle()
    assert set(provider.states()) == {provider.waiting}
    provider.comment("writer", f"/ok to test {provider.head}")
    service.settle()
    assert (provider.states()[-1], "touches no job" in provider.own_comment()) == ("success", True)


def test_a_commit_gets_neither_its_own_clusters_nor_secrets_that_are_not_for_it(project, service, provider):
    secrets = {"NIGHTLY": {"file": service.secret("a", "nightly-secret")}}
    secrets["SHARED"] = {"file": service.secret("b", "shared-secret"), "pull_requests": True}
    service.configure({**provider.settings(), "secrets": secrets}, from_git=True)
    service.reload()
    project.configure(gpus_per_node=1, pass_env=["*"])
    project.recipe("touched", 'echo "[$NIGHTLY] [$SHARED] $WORLD_SIZE"')
    provider.push("maintainer")
    service.settle()
    assert project.log("touched") == ["[] [***] 2"] * 2


def test_deliveries_are_verified_and_count_once_and_closing_cancels(project, service, provider):
    project.recipe("touched", AWAIT_GO, launcher="node")
    provider.push("maintainer")
    event, payload = provider.last
    assert provider.send(event, payload).json == {"outcome": "repeated"}
    assert [provider.send_as_it_is(event, {**payload, "n": n}, delivery="same").status for n in (1, 2)] == [202, 200]
    assert provider.send_as_it_is(event, {**payload, "n": 3}, secret="another secret").status == 401
    assert service.call("POST", "/hooks/p", "{}", token=None).status == 401
    assert provider.send_as_it_is(event, {**payload, "repository": 1, "project": []}).json == {"outcome": "ignored"}
    project.await_marks(1)
    provider.is_open = False
    provider.send(*provider.closed("maintainer"))
    service.settle()
    assert [one["status"] for one in service.get("pipelines")["pipelines"]] == ["cancelled"]


def test_it_waits_out_a_rate_limit_and_an_outage_across_a_restart(project, service, provider):
    reset = int(time.time()) + 3600
    prefix = "X-RateLimit" if provider.name == "github" else "RateLimit"
    provider.refusals = [
        (403 if provider.name == "github" else 429, {f"{prefix}-Remaining": 0, f"{prefix}-Reset": reset})
    ]
    provider.refusals.append((502, {}))
    provider.push("maintainer")
    wait_for(lambda: service.sql("SELECT 1 FROM outbox WHERE failures > 0"))
    service.stop()
    service.start()
    service.run(jobs=["touched"])  # By its end the outbox has had many turns.
    ((due_at,),) = service.sql("SELECT due_at FROM outbox WHERE failures > 0")
    assert (due_at // 10**6, len(provider.refusals)) == (reset, 1)
    service.sql("UPDATE outbox SET due_at = 0 WHERE failures > 0")
    service.settle()
    assert (provider.states()[-1], provider.refusals) == ("success", [])


def test_a_new_base_is_judged_anew_and_a_comment_that_is_refused_holds_up_no_status(project, service, provider):
    project.git("switch", "--create", "stacked")
    project.recipe("touched", "false")
    project.commit()
    provider.base, provider.knows_user = "stacked", False
    provider.push("maintainer")
    wait_for(lambda: provider.states()[-1:] == ["success"])
    provider.base = "main"
    provider.send(*provider.retargeted("maintainer"))
    wait_for(lambda: provider.states()[-1] == provider.failed)
    latest = {one.get("context", one.get("name")): one["state"] for one in provider.statuses}
    assert latest == {"meshci/stacked": "success", "meshci": provider.failed}


def test_neither_another_plan_error_nor_a_job_that_would_no_longer_run_is_green(project, service, provider):
    project.recipe("old", "true", nodes=0)
    project.commit()
    service.run()
    project.recipe("old", "true", time="banana")
    provider.push("maintainer")
    service.settle()
    first = provider.head
    assert provider.states()[-1] == provider.failed
    project.git("checkout", "main", "recipes")
    project.recipe("touched", "true", nodes=100)
    provider.push("maintainer")
    service.settle()
    assert (provider.states()[-1], "`touched`: cannot start" in provider.own_comment()) == (provider.failed, True)

    provider.head = first
    provider.send(*provider.pushed("writer"))
    service.settle()
    assert "banana" in provider.own_comment()
