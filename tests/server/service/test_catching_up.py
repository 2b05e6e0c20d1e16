"""Nothing is lost: polls, refusals, redeliveries, and the alert for what is given up."""

import re
from datetime import timedelta

import pytest
from harness import wait_for
from server.providers import GitHub, GitLab
from server.providers.gitlab import TARGET
from server.providers.provider import now
from server.served import AWAIT_GO

BOTH = pytest.mark.parametrize("provider", [GitHub, GitLab], indirect=True)


@pytest.fixture
def provider(request, project, service, peers):
    project.recipe("a", "bash train.sh", launcher="node")
    project.write("train.sh", "true")
    project.commit()
    return peers(getattr(request, "param", GitHub), service)


def serve(provider, **settings):
    provider.service.configure(provider.settings(**settings), from_git=True)
    provider.service.start()


def poll(provider, is_idle=True):
    """A reload polls at once. With `is_idle`, this waits for all that follows from it."""
    service, polls = provider.service, "SELECT max(id) FROM outbox WHERE kind = 'poll'"
    wait_for(lambda: service.sql(polls) != [(None,)] and not service.sql("SELECT 1 FROM outbox WHERE NOT closed"))
    before = service.sql(polls)
    service.reload()
    wait_for(lambda: service.sql(polls) != before)
    if is_idle:
        service.settle()


def started_by(service):
    return [one["trigger"]["by"] for one in reversed(service.get("pipelines")["pipelines"])]


@BOTH
def test_with_no_webhook_polls_find_pushes_approvals_queues_and_closings(project, service, provider):
    provider.has_hook = False
    provider.push("maintainer")
    serve(provider, poll="1:00:00")
    wait_for(lambda: provider.states()[-1:] == ["success"])
    assert provider.send_as_it_is(*provider.pushed("maintainer"), secret="").status == 401

    # With None, the provider does not say who pushed.
    for pusher in ("stranger", None):
        provider.push("stranger")
        provider.pusher = pusher
        poll(provider)
        assert provider.states() == [provider.waiting]
    approval = f"/ok to test {provider.head}"
    provider.comment("stranger", approval)
    provider.comment("maintainer", approval, updated_at=now() + timedelta(minutes=1))
    provider.comment("maintainer", approval[:20])
    poll(provider)
    assert (started_by(service), len(provider.own_comments("<!-- meshci reply"))) == (["maintainer"], 1)
    provider.comment("maintainer", approval)
    poll(provider)
    said = list(provider.statuses)
    poll(provider)
    assert (provider.states()[-1], provider.statuses, started_by(service)) == ("success", said, ["maintainer"] * 2)

    project.git("checkout", "--detach", "main")
    project.write("train.sh", AWAIT_GO)
    queued = provider.enqueue(project.commit())
    poll(provider, is_idle=False)
    project.await_marks(1)
    provider.dequeue()
    poll(provider)
    assert provider.states(queued) == [provider.running, provider.cancelled]

    provider.push("stranger")
    poll(provider)
    provider.is_open = False
    poll(provider)
    assert provider.states() == [provider.waiting, provider.cancelled]


@pytest.mark.parametrize("provider", [GitLab], indirect=True)
def test_a_poll_leaves_old_requests_alone_and_repeats_nothing_that_a_webhook_brought(project, service, provider):
    provider.has_hook, provider.has_trains = False, False
    provider.push("maintainer")
    provider.has_hook, provider.updated_at = True, now() - timedelta(days=2)
    serve(provider, poll="1:00:00")
    poll(provider)
    assert (provider.statuses, provider.comments) == ([], [])

    provider.comment("maintainer", f"/ok to test {provider.head}")
    service.settle()
    provider.updated_at = now() - timedelta(hours=1)
    poll(provider)
    provider.calls.clear()
    poll(provider)
    assert (started_by(service), [call for call in provider.calls if "/7" in call]) == (["maintainer"], [])

    pipeline = provider.add_pipeline(TARGET, provider.head, provider.ref)
    poll(provider)
    assert provider.states_in(pipeline) == ["success"]


def test_a_404_is_waited_out_and_what_is_given_up_is_told_and_can_be_sent_again(project, service, provider, peers):
    def given_up_at():
        return float(re.search(r"(?m)^meshci_task_given_up\w+ (.*)", service.call("GET", "/metrics").text)[1])

    team = peers()
    service.configure({**provider.settings(), "notify": {"team": [{"webhook": team.url}]}}, from_git=True)
    service.start()
    provider.has_access = False
    provider.push("maintainer")
    wait_for(lambda: service.events("task_postponed"))
    provider.has_access = True
    service.settle()
    assert (provider.states()[-1], team.taken, given_up_at()) == ("success", [], 0)

    for _ in range(2):
        provider.refusals = [(422, {})]
        provider.push("maintainer")
        service.settle()
    assert ([one["event"] for one in team.taken], given_up_at() > 0) == (["task_given_up"], True)
    assert provider.send(*provider.last, delivery="again").status == 202
    service.settle()
    assert provider.states()[-1] == "success"
    assert provider.send(*provider.last, delivery="again").json == {"outcome": "repeated"}


def test_a_pull_request_that_is_deleted_has_its_pipeline_cancelled(project, service, provider):
    serve(provider, poll="1:00:00")
    poll(provider)
    project.write("train.sh", AWAIT_GO)
    provider.push("maintainer")
    project.await_marks(1)
    provider.is_deleted = True
    poll(provider, is_idle=False)
    wait_for(lambda: service.events("task_postponed"))
    service.sql("UPDATE outbox SET failures = 3, due_at = 0 WHERE kind = 'pull_event' AND NOT closed")
    service.settle()
    assert (service.ended(1)["status"], service.get("outbox")["tasks"]) == ("cancelled", [])
