"""A stand-in for GitHub.

An answer or a payload names only the fields that matter. The rest come from GitHub's published examples. A test fails
if any request, reply or payload departs from GitHub's description.
"""

import hashlib
import hmac

from server.providers import published
from server.providers.provider import USERS, Provider


class GitHub(Provider):
    name, prefix, ref, author_key = "github", "/repos/acme/train", "refs/pull/7/head", "user"
    comments_path, edit = "/issues/7/comments", r"PATCH /issues/comments/(\d+)"
    waiting, running, failed, cancelled = "pending", "pending", "failure", "error"

    def __init__(self, service):
        published.need_published()
        super().__init__(service)
        self.departures = []

    def respond(self, method, path, headers, body):
        try:
            operation = published.checked_operation(method, path, body)
            status, more, document = self.answer(method, path, headers, body)
            return status, more, published.whole_reply(operation, status, document)
        except (AssertionError, KeyError, ValueError) as error:
            self.departures.append(f"{method} {path}: {error!r}")
            return 400, {}, {}  # The service does not try that again, so the test goes on to its end.

    def whole_payload(self, event, payload):
        return published.whole_payload(event, payload)

    def close(self):
        super().close()
        assert not self.departures, "\n".join(self.departures)

    def user(self, name):
        return {"login": name, "id": USERS[name]}

    def documents(self):
        pull = {
            "state": "open" if self.is_open else "closed",
            "user": self.user(self.author),
            "base": {"ref": self.base},
        }
        return {
            "GET /pulls/7": {**pull, "head": {"sha": self.head, "ref": "patch"}},
            "GET /collaborators/writer/permission": {"permission": "write"},
            "GET /collaborators/stranger/permission": {"permission": "read"},
        }

    def set_status(self, status):
        if status["state"] not in ("error", "failure", "pending", "success") or len(status["description"]) > 140:
            return 422, {}, {}
        self.statuses.append(status)
        return 201, {}, {}

    def headers(self, event, body, secret, delivery):
        signature = "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        return {"X-GitHub-Event": event, "X-GitHub-Delivery": delivery, "X-Hub-Signature-256": signature}

    def about(self, by, **more):
        return {"repository": {"full_name": "acme/train"}, "sender": self.user(by), **more}

    def pushed(self, by, action="synchronize"):
        return "pull_request", self.about(by, action=action, number=7, pull_request={"head": {"sha": self.head}})

    def labelled(self, by):
        return self.pushed(by, "labeled")

    def closed(self, by):
        return self.pushed(by, "closed")

    def reopened(self, by):
        return self.pushed(by, "reopened")

    def retargeted(self, by):
        event, payload = self.pushed(by, "edited")
        return event, {**payload, "changes": {"base": {"ref": {"from": "old"}}}}

    def commented(self, by, text):
        issue, comment = {"number": 7, "pull_request": {"url": "u"}}, {"body": text, "id": len(self.comments)}
        return "issue_comment", self.about(by, action="created", issue=issue, comment=comment)
