"""When a pull request is green: what its base branch's failures excuse, and what it cannot excuse by itself."""

import pytest
from harness import by_name
from server.providers import GitHub, GitLab
from training import add_job, commit_with, curve, turn


@pytest.fixture
def provider(request, project, service, peers):
    made = peers(getattr(request, "param", GitHub), service)
    add_job(project, "a", golden="a.jsonl")
    add_job(project, "b")
    project.write("a.jsonl", curve())
    project.commit()
    service.configure(made.settings(), from_git=True)
    service.start()
    return made


def push(provider):
    provider.push("maintainer")
    provider.service.settle()
    return provider.states()[-1]


def say(provider, user, text):
    provider.comment(user, text)
    provider.service.settle()
    return provider.states()[-1]


def purposes(service):
    return [one["purpose"] for one in reversed(service.get("pipelines")["pipelines"])]


def test_a_change_to_code_runs_the_scope_and_one_to_documentation_runs_nothing(project, service, provider):
    project.write("README.md", "Words.")
    assert (push(provider), service.get("pipelines/1")["jobs"]) == ("success", [])
    project.write("train.sh", "exit 1")
    assert (push(provider), "2 new failures of 2 jobs" in provider.own_comment()) == ("failure", True)


# In the second, the pull request's error is less than twice the base's.
@pytest.mark.parametrize(("on_base", "worse"), [(2.1, 52), (7, 11)])
def test_a_failure_is_already_on_the_base_only_if_its_numbers_are_no_worse(project, service, provider, on_base, worse):
    commit_with(project, "a", loss=on_base)
    assert service.run()["a"]["status"] == "failed"
    project.write("other.py", "")
    assert (push(provider), "1 already on the base branch" in provider.own_comment()) == ("success", True)
    turn(project, "a", loss=worse)
    assert (push(provider), "this is worse" in provider.own_comment()) == ("failure", True)
    assert purposes(service) == ["regular", "pull_request", "pull_request"]


@pytest.mark.parametrize(("on_main", "state"), [({}, "failure"), ({"lacks": "fault"}, "success")])
def test_the_base_is_run_again_if_it_has_moved_since_the_night(project, service, provider, on_main, state):
    commit_with(project, "b", lacks="fault")
    service.run()
    newest = commit_with(project, "b", **on_main)
    turn(project, "b", lacks="fault")
    project.write("other.py", "")
    assert push(provider) == state
    assert "success" not in provider.states()[:-1]
    assert ("no longer has" in provider.own_comment()) == (state == "failure")
    base = service.get("pipelines/3")
    assert (base["commit"], list(by_name(base))) == (newest, ["b"])

    assert push(provider) == state
    assert purposes(service) == ["regular", "pull_request", "comparison", "pull_request"]
    assert service.get("pipelines/night/report")["pipeline"] == 1


EXCUSES = {
    "is now allowed to fail": lambda project: add_job(project, "a", golden="a.jsonl", allow_failure=True),
    "would no longer run": lambda project: add_job(project, "a", golden="a.jsonl", known_issue_id="12"),
    "has another tolerance": lambda project: add_job(
        project, "a", golden="a.jsonl", tolerance={"loss": "off", "first_loss": "off"}
    ),
    "has another golden file": lambda project: project.write("a.jsonl", curve(loss=7)),
    "is gone from the scope": lambda project: (project.tree / "recipes/a.yaml").unlink(),
}


@pytest.mark.parametrize("words", EXCUSES)
def test_a_pull_request_that_excuses_itself_is_not_green(project, service, provider, words):
    EXCUSES[words](project)
    turn(project, "a", loss=7)
    assert push(provider) == "failure"
    assert "/ok to excuse" in provider.statuses[-1]["description"]
    assert f"`a` {words}" in provider.own_comment()
    assert say(provider, "maintainer", f"/ok to excuse {provider.head}") == "success"


@pytest.mark.parametrize("provider", [GitHub, GitLab], indirect=True)
def test_only_a_trusted_word_for_this_commit_counts_and_it_mends_no_failure(project, service, provider):
    add_job(project, "b", baseline="a new tokenizer")
    assert push(provider) == provider.failed
    first = provider.head
    assert say(provider, "stranger", f"/ok to excuse {first}") == provider.failed
    assert say(provider, "maintainer", f"/ok to excuse {first[:12]}") == provider.failed
    assert say(provider, "maintainer", f"/ok to test {first}") == provider.failed
    assert say(provider, "maintainer", f"/ok to excuse {first}") == "success"
    assert "`maintainer` has agreed" in provider.own_comment()
    assert [one["actor"] for one in service.get("audit")["entries"] if "excuses" in one["action"]] == ["maintainer"]

    assert push(provider) == provider.failed
    assert say(provider, "maintainer", f"/ok to excuse {first}") == provider.failed
    turn(project, "a", lacks="fault")
    push(provider)
    assert say(provider, "maintainer", f"/ok to excuse {provider.head}") == provider.failed


def test_what_the_base_has_relaxed_or_tightened_since_is_not_the_pull_requests_doing(project, service, provider):
    fork = project.git("rev-parse", "HEAD")
    add_job(project, "b", tolerance="strict")
    add_job(project, "c")
    project.commit()
    project.git("checkout", "--detach", fork)
    project.write("other.py", "")
    assert push(provider) == "success"


def test_the_comment_has_the_findings_of_a_job_that_passed_even_after_a_retry(project, service, provider):
    service.run()
    project.recipe("b", "bash train.sh", launcher="node", nodes=2)
    turn(project, "a", lacks="$([ $MESHCI_PIPELINE != 2 ] || echo fault)")
    assert (push(provider), "`b`: its baseline began anew" in provider.own_comment()) == ("failure", True)
    assert service.call("POST", "pipelines/2/retry", {}).status == 201
    service.settle()
    assert (provider.states()[-1], "`b`: its baseline began anew" in provider.own_comment()) == ("success", True)
