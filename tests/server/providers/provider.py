"""What the stand-ins share. Each has one pull request, number 7, in the repository acme/train."""

import json
import re
import subprocess
import uuid
from datetime import UTC, datetime
from urllib.parse import parse_qs, urlsplit

import pytest
from server.served import Peer

TOKEN, SECRET = "provider-token", "webhook-secret"
USERS = {"meshci-bot": 1, "maintainer": 2, "writer": 3, "stranger": 4}
PAGE = 2


def need_sandbox():
    trial = "bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / --proc /proc true"
    done = subprocess.run(trial, shell=True, capture_output=True, text=True, check=False)
    if done.returncode:
        pytest.skip(f"pull requests need a sandbox, which most containers forbid: {done.stderr.strip()}")


def now():
    return datetime.now(UTC)


class Provider(Peer):
    """An answer names only the fields that matter. A test fails if a request or a reply departs from `description`."""

    def __init__(self, service):
        need_sandbox()
        super().__init__()
        self.departures = []
        self.service, self.project, self.base, self.knows_user = service, service.project, "main", True
        self.statuses, self.comments, self.head, self.author, self.is_open = [], [], None, "maintainer", True
        self.users, self.is_draft, self.is_deleted, self.has_access = dict(USERS), False, False, True
        self.has_hook, self.pusher, self.updated_at, self.queued, self.calls = True, None, now(), None, []

    def respond(self, method, path, headers, body):
        try:
            operation = self.description.checked_operation(method, path, body)
            status, more, document = self.answer(method, path, headers, body)
            return status, more, self.description.whole_reply(operation, status, document)
        except (AssertionError, KeyError, ValueError) as error:
            self.departures.append(f"{method} {path}: {error!r}")
            return 400, {}, {}  # The service does not try that again, so the test goes on to its end.

    def close(self):
        super().close()
        assert not self.departures, "\n".join(self.departures)

    def settings(self, **more):
        files = {"token_file": self.service.secret("token", TOKEN)}
        if self.has_hook:
            # A poll would come between a test's steps at any time, so the tests that want one ask for it.
            files |= {"webhook_secret_file": self.service.secret("hook", SECRET), "poll": "off"}
        own = {"api": self.url, "repository": "acme/train", "trusted": ["Maintainer", "meshci-bot"]}
        # Jobs leave their marks, and look beside them for the file `go`.
        rules = {"mounts": [str(self.service.root), f"{self.project.marks}:rw"], "pass_env": ["*SAN_OPTIONS"]}
        return {self.name: {**own, **files, **more}, "pull_requests": rules}

    def push(self, by):
        """Commits the tree on no branch, as a fork's commit is, and says so."""
        self.project.git("checkout", "--detach")
        head = self.project.commit()
        self.project.git("update-ref", self.ref, head)
        self.pusher, self.head, self.updated_at = by, head, now()
        return self.send(*self.pushed(by))

    def comment(self, by, text, **more):
        self.add_comment(by, text, **more)
        self.updated_at = now()
        return self.send(*self.commented(by, text))

    def add_comment(self, by, text, **more):
        self.comments.append({"id": len(self.comments) + 100, "body": text, "by": by, "created_at": now(), **more})

    def listed_comment(self, one):
        times = {name: self.time(one.get(name, one["created_at"])) for name in ("created_at", "updated_at")}
        return {"id": one["id"], "body": one["body"], self.author_key: self.user(one["by"]), **times}

    def enqueue(self, *ahead):
        """Merges the head into the base, after the commits ahead of it, as a merge queue does."""
        self.project.git("checkout", "--detach", self.base)
        self.project.git("merge", "--no-ff", *ahead, self.head)
        commit = self.project.git("rev-parse", "HEAD")
        self.project.git("update-ref", self.queue_ref, commit)
        self.queued = commit
        self.send(*self.queue_changed(commit))
        return commit

    def dequeue(self):
        commit, self.queued = self.queued, None
        self.project.git("update-ref", "-d", self.queue_ref)
        self.send(*self.queue_changed(commit))

    def send(self, event, payload, delivery=None, secret=SECRET):
        self.last = event, payload
        return self.has_hook and self.send_as_it_is(event, self.whole_payload(event, payload), delivery, secret)

    def send_as_it_is(self, event, payload, delivery=None, secret=SECRET):
        body = json.dumps(payload).encode()
        headers = self.headers(event, body, secret, delivery or str(uuid.uuid4()))
        return self.service.call("POST", "/hooks/p", body, token=None, headers=headers)

    def whole_payload(self, event, payload):
        return payload

    def states(self, commit=None):
        return [one["state"] for one in self.statuses if one["commit"] == (commit or self.head)]

    def own_comment(self):
        (comment,) = self.own_comments("<!-- meshci -->")
        return comment

    def own_comments(self, start):
        return [one["body"] for one in self.comments if one["by"] == "meshci-bot" and one["body"].startswith(start)]

    def answer(self, method, path, headers, body):
        if headers["Authorization"] != f"Bearer {TOKEN}" or not headers["User-Agent"]:
            return 401, {}, {}
        url = urlsplit(path)
        call = f"{method} {url.path.removeprefix(self.prefix)}"
        if call == "GET /user":
            return (200, {}, self.user("meshci-bot")) if self.knows_user else (403, {}, {})
        self.calls.append(call)
        if not self.has_access or (self.is_deleted and re.search(r"/7\b", call)):
            return 404, {}, {}
        if found := re.fullmatch(r"POST /statuses/(\w+)", call):
            return self.set_status({**body, "commit": found[1]})
        if call == f"GET {self.comments_path}":
            page = int(parse_qs(url.query).get("page", ["1"])[0])
            link = {"Link": f'<{self.url}{url.path}?page={page + 1}>; rel="next"'}
            some = self.comments[(page - 1) * PAGE : page * PAGE]
            listed = [self.listed_comment(one) for one in some]
            return 200, link if page * PAGE < len(self.comments) else {}, listed
        if call == f"POST {self.comments_path}":
            self.add_comment("meshci-bot", body["body"])
            return 201, {}, {}
        if found := re.fullmatch(self.edit, call):
            self.comments[int(found[1]) - 100].update(body)
            return 200, {}, {}
        document = self.documents().get(call)
        return (404, {}, {}) if document is None else (200, {}, document)
