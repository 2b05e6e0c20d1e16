"""The service against what GitHub publishes, and the checks that hold the stand-in to that."""

import pytest
from server.providers import GitHub, published

ISSUES = "/repos/acme/train/issues"


def test_every_published_webhook_is_taken_or_ignored(project, service, peers):
    github = peers(GitHub, service)
    project.recipe("a", "true")
    project.commit()
    service.configure(github.settings(repository="Codertocat/Hello-World"), from_git=True)
    service.start()
    taken = set()
    for event, examples in published.webhook_examples().items():
        for payload in examples:
            reply = github.send_as_it_is(event, payload)
            assert reply.status in (200, 202), (event, reply.text)
            if reply.status == 202:
                taken.add((event, payload["action"]))
    actions = ("opened", "synchronize", "reopened", "closed", "ready_for_review")
    assert {action for event, action in taken if event == "pull_request"} == set(actions)
    assert {event for event, _ in taken} <= {"pull_request", "merge_group", "check_run", "check_suite"}


@pytest.mark.parametrize(
    ("method", "target", "body", "complaint"),
    [
        ("PUT", f"{ISSUES}/1", {}, "no such route"),
        ("GET", f"{ISSUES}?author=ana", None, "author.* is not described"),
        ("GET", f"{ISSUES}?state=opened", None, "is not one of"),
        ("GET", f"{ISSUES}?since=2026-01-01", None, "date-time"),
        ("POST", ISSUES, {"body": "b"}, "'title' is a required"),
        ("POST", ISSUES, {"title": "t", "description": "d"}, "description is not described"),
        ("POST", ISSUES, {"title": "t", "labels": "a,b"}, "not of type 'array'"),
    ],
)
def test_a_request_that_departs_from_the_description_is_caught(method, target, body, complaint):
    published.need_published()
    with pytest.raises(AssertionError, match=complaint):
        published.checked_operation(method, target, body)


def test_a_reply_is_made_whole_and_may_not_depart():
    published.need_published()
    operation = published.checked_operation("GET", f"{ISSUES}/1", None)
    whole = published.whole_reply(operation, 200, {"user": {"login": "ana"}, "pull_request": ...})
    assert (whole["user"]["login"], "avatar_url" in whole["user"], "pull_request" in whole) == ("ana", True, False)
    for status, document in ((201, {}), (200, {"iid": 1}), (200, {"number": "1"}), (200, {"title": ...})):
        with pytest.raises(AssertionError):
            published.whole_reply(operation, status, document)
