"""What a project needs of a status that it requires: merges, queues, drafts, trust, and GitLab's pipelines."""

import pytest
from harness import wait_for
from server.providers import GitHub, GitLab
from server.providers.gitlab import FORK, TARGET
from server.served import AWAIT_GO

BOTH = pytest.mark.parametrize("provider", [GitHub, GitLab], indirect=True)


@pytest.fixture
def provider(request, project, service, peers):
    made = peers(getattr(request, "param", GitLab), service)
    project.recipe("a", "bash train.sh", launcher="node")
    project.write("train.sh", "[ ! -e one ] || [ ! -e other ]\n")
    project.commit()
    service.configure(made.settings(), from_git=True)
    service.start()
    return made


def push(provider, files, by="maintainer"):
    for name, text in files.items():
        provider.project.write(name, text)
    provider.push(by)
    provider.service.settle()


def commit_on(project, revision, name, text=""):
    project.git("checkout", *revision)
    project.write(name, text)
    return project.commit()


def reconfigure(provider, **settings):
    provider.service.configure(provider.settings(**settings), from_git=True)
    provider.service.reload()


def test_the_merge_with_the_base_is_what_runs_and_a_conflict_is_said(project, service, provider):
    fork = project.git("rev-parse", "HEAD")
    base = commit_on(project, ["main"], "one", "the base's")
    project.git("checkout", "--detach", fork)
    push(provider, {"other": ""})
    assert provider.states() == ["running", "failed"]  # Each of the two passes by itself.
    assert f"{provider.head} merged with `main` at {base}" in provider.own_comment()
    provider.comment("maintainer", f"/ok to test {provider.head}")
    service.settle()
    first, second = service.get(f"pipelines?commit={provider.head}")["pipelines"]
    assert first["commit"] == second["commit"] != provider.head
    assert (first["trigger"]["pull_head"], first["trigger"]["merged_with"]) == (provider.head, base)

    push(provider, {"one": "the pull request's"})
    assert (provider.states(), provider.statuses[-1]["description"]) == (["failed"], "It cannot be merged with main")
    assert "**Conflicts** (1)\n\n- `one`" in provider.own_comment()
    assert len(service.get("pipelines")["pipelines"]) == 2


def test_reopening_does_not_bring_back_a_green_that_a_conflict_has_replaced(project, service, provider):
    push(provider, {"other": "the pull request's"})
    commit_on(project, ["main"], "other", "the base's")
    provider.comment("maintainer", f"/ok to test {provider.head}")
    service.settle()
    assert provider.states()[-2:] == ["success", "failed"]
    for is_open, event in ((False, provider.closed), (True, provider.reopened)):
        provider.is_open = is_open
        provider.send(*event("stranger"))
        service.settle()
    assert provider.states().count("success") == 1


@pytest.mark.parametrize("provider", [GitHub], indirect=True)
def test_a_branch_that_only_looks_like_a_queues_is_not_run(project, service, provider):
    push(provider, {"other": ""})
    provider.queue_pusher, provider.queued = "User", commit_on(project, ["--detach", "main"], "two")
    project.git("update-ref", provider.queue_ref, provider.queued)
    reconfigure(provider, poll="00:05:00")
    wait_for(lambda: service.events("not_the_queues"))
    assert provider.states(provider.queued) == []


@BOTH
def test_a_queues_commit_is_run_and_answered_apart_from_the_head(project, service, provider):
    ahead = commit_on(project, ["--detach", "main"], "one")
    project.git("checkout", "--detach", "main")
    project.recipe("a", "bash train.sh", launcher="node", baseline="An excuse")
    push(provider, {"other": ""})
    provider.comment("maintainer", f"/ok to excuse {provider.head}")
    service.settle()
    comment = provider.own_comment()

    broken = provider.enqueue(ahead)
    service.settle()
    assert provider.states(broken) == [provider.running, provider.failed]
    assert f"the merge queue's commit {broken}" in provider.own_comments("<!-- meshci queue")[0]
    provider.dequeue()
    sound = provider.enqueue()
    service.settle()
    assert provider.states(sound) == [provider.running, "success"]
    assert (provider.states()[-1], provider.own_comment()) == ("success", comment)
    assert len(provider.own_comments("<!-- meshci queue")) == 1

    # On GitHub the commit is on a branch, and yet it is confined whoever asks for it.
    slow = provider.enqueue(commit_on(project, ["--detach", "main"], "train.sh", AWAIT_GO))
    project.await_marks(1)
    by_hand = service.begin(ref=sound)
    assert service.sql(f"SELECT clusters -> '$[0].confinement' != 'null' FROM pipelines WHERE id = {by_hand}") == [(1,)]
    provider.dequeue()
    service.settle()
    assert provider.states(slow) == [provider.running, provider.cancelled]


def test_a_status_follows_the_pipeline_that_gitlab_shows(project, service, provider):
    push(provider, {"train.sh": "false"})
    for add in (lambda: provider.add_pipeline(TARGET, provider.head, provider.ref), provider.add_merged_result):
        pipeline = add()
        provider.send(*provider.pipeline_changed())
        service.settle()
        assert (provider.head_pipeline()["id"], provider.states_in(pipeline)) == (pipeline, ["failed"])

    # The next head's green must not reach the merged result of the last.
    push(provider, {"train.sh": "true"})
    assert (provider.states()[-1], provider.states_in(pipeline)) == ("success", ["failed"])


def test_a_forks_status_goes_to_the_fork_or_else_the_request_is_told(project, service, provider):
    provider.source, provider.branch, provider.author = FORK, "main", "stranger"
    for _ in range(2):
        push(provider, {}, "stranger")
    (told,) = provider.own_comments("<!-- meshci fork")
    assert (provider.pipelines, "cannot hold up" in told, service.get("outbox")["tasks"]) == ([], True, [])

    provider.writable.add(FORK)
    push(provider, {}, "stranger")
    provider.is_open = False
    provider.send(*provider.closed("stranger"))
    service.settle()
    (pipeline,) = provider.pipelines
    assert (pipeline["project_id"], provider.states_in(pipeline["id"])) == (FORK, ["pending", "canceled"])


@BOTH
def test_a_draft_waits_and_whoever_readies_it_vouches_for_nothing(project, service, provider):
    for pusher, state in (("stranger", provider.waiting), ("maintainer", "success")):
        provider.is_draft = True
        push(provider, {}, pusher)
        assert (provider.states(), "is a draft" in provider.own_comment()) == ([provider.waiting], True)
        provider.is_draft, provider.pusher = False, None
        provider.send(*provider.readied("maintainer"))
        service.settle()
        assert (provider.states()[-1], "is a draft" in provider.own_comment()) == (state, False)
    reconfigure(provider, run_drafts=True)
    provider.is_draft = True
    push(provider, {})
    assert provider.states()[-1] == "success"


@BOTH
def test_trust_stays_with_an_account_and_the_commands_can_be_other_words(project, service, provider):
    reconfigure(provider, trusted=["maintainer", "nobody", "was-writer=3"], test_command="/meshci test")
    provider.author = "stranger"
    push(provider, {}, "stranger")
    assert f"`/meshci test {provider.head}`" in provider.own_comment()
    assert [one["name"] for one in service.events("no_such_user")] == ["nobody"]

    provider.users |= {"renamed": provider.users["maintainer"], "maintainer": 90, "nobody": 91}
    service.stop()
    service.start()
    for by, words in (("maintainer", "/meshci test"), ("nobody", "/meshci test"), ("renamed", "/ok to test")):
        provider.comment(by, f"{words} {provider.head}")
    service.settle()
    assert service.get("pipelines")["pipelines"] == []
    for by in ("renamed", "writer"):
        provider.comment(by, f"/meshci test {provider.head.upper()}")
        service.settle()
    assert [one["trigger"]["by"] for one in service.get("pipelines")["pipelines"]] == ["writer", "renamed"]


def test_settings_that_could_not_work_are_refused(project, service, peers):
    provider = peers(GitLab, service)
    provider.has_hook = False
    for settings, words in (
        ({"poll": "off"}, "there is no webhook"),
        ({"poll": "often"}, "HH:MM:SS"),
        ({"trusted": ["ana=x"]}, "no user's name"),
        ({"test_command": "@all `x`"}, "short words"),
        ({"test_command": "/ok to"}, "cannot be told from"),
    ):
        service.configure(provider.settings(**settings), from_git=True)
        done = project.call("serve", "--config", service.file, "--check")
        assert (done.returncode, words in done.stderr) == (2, True), done.stderr
