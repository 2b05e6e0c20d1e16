"""Stand-ins for GitHub and GitLab, with one pull request, number 7, in the repository acme/train."""

import hashlib
import hmac
import json
import re
import subprocess
import uuid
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


class Provider(Peer):
    def __init__(self, service):
        need_sandbox()
        super().__init__()
        self.service, self.project, self.base, self.knows_user = service, service.project, "main", True
        self.statuses, self.comments, self.head, self.author, self.is_open = [], [], None, "maintainer", True

    def settings(self, **more):
        files = {"token_file": self.service.secret("token", TOKEN)}
        files["webhook_secret_file"] = self.service.secret("hook", SECRET)
        own = {"api": self.url, "repository": "acme/train", "trusted": ["Maintainer", "meshci-bot"]}
        # Jobs leave their marks, and look beside them for the file `go`.
        rules = {"mounts": [str(self.service.root), f"{self.project.marks}:rw"], "pass_env": ["*SAN_OPTIONS"]}
        return {self.name: {**own, **files, **more}, "pull_requests": rules}

    def push(self, by):
        """Commits the tree on no branch, as a fork's commit is, and says so."""
        self.project.git("checkout", "--detach")
        self.head = self.project.commit()
        self.project.git("update-ref", self.ref, self.head)
        return self.send(*self.pushed(by))

    def comment(self, by, text):
        self.comments.append({"id": len(self.comments) + 100, "body": text, "by": by})
        return self.send(*self.commented(by, text))

    def send(self, event, payload, delivery=None, secret=SECRET):
        self.last = event, payload
        body = json.dumps(payload).encode()
        headers = self.headers(event, body, secret, delivery or str(uuid.uuid4()))
        return self.service.call("POST", "/hooks/p", body, token=None, headers=headers)

    def states(self, commit=None):
        return [one["state"] for one in self.statuses if one["commit"] == (commit or self.head)]

    def own_comment(self):
        (comment,) = (one["body"] for one in self.comments if one["by"] == "meshci-bot")
        return comment

    def answer(self, method, path, headers, body):
        if headers["Authorization"] != f"Bearer {TOKEN}" or not headers["User-Agent"]:
            return 401, {}, {}
        url = urlsplit(path)
        call = f"{method} {url.path.removeprefix(self.prefix)}"
        if call == "GET /user":
            return 200 if self.knows_user else 403, {}, self.user("meshci-bot")
        if found := re.fullmatch(r"POST /statuses/(\w+)", call):
            return self.set_status({**body, "commit": found[1]})
        if call == f"GET {self.comments_path}":
            page = int(parse_qs(url.query).get("page", ["1"])[0])
            link = {"Link": f'<{self.url}{url.path}?page={page + 1}>; rel="next"'}
            some = self.comments[(page - 1) * PAGE : page * PAGE]
            listed = [{"id": one["id"], "body": one["body"], self.author_key: self.user(one["by"])} for one in some]
            return 200, link if page * PAGE < len(self.comments) else {}, listed
        if call == f"POST {self.comments_path}":
            self.comments.append({"id": len(self.comments) + 100, "by": "meshci-bot", **body})
            return 201, {}, {}
        if found := re.fullmatch(self.edit, call):
            self.comments[int(found[1]) - 100].update(body)
            return 200, {}, {}
        document = self.documents().get(call)
        return (200, {}, document) if document else (404, {}, {})


class GitHub(Provider):
    name, prefix, ref, author_key = "github", "/repos/acme/train", "refs/pull/7/head", "user"
    comments_path, edit = "/issues/7/comments", r"PATCH /issues/comments/(\d+)"
    waiting, running, failed, cancelled = "pending", "pending", "failure", "error"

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


class GitLab(Provider):
    name, prefix, ref, author_key = "gitlab", "/projects/acme%2Ftrain", "refs/merge-requests/7/head", "author"
    comments_path, edit = "/merge_requests/7/notes", r"PUT /merge_requests/7/notes/(\d+)"
    waiting, running, failed, cancelled = "pending", "running", "failed", "canceled"

    def user(self, name):
        return {"username": name, "id": USERS[name]}

    def documents(self):
        pull = {"state": "opened" if self.is_open else "closed", "sha": self.head, "author": self.user(self.author)}
        return {
            "GET /merge_requests/7": {**pull, "source_branch": "patch", "target_branch": self.base},
            "GET /members/all/3": {"access_level": 30, "state": "active"},
        }

    def set_status(self, status):
        if "ref" not in status:
            return 404, {}, {}
        if status["state"] in ("pending", "running") and self.states(status["commit"])[-1:] == [status["state"]]:
            return 400, {}, {"message": "Cannot transition status via :run from :running"}
        self.statuses.append(status)
        return 201, {}, {}

    def headers(self, event, body, secret, delivery):
        return {"X-Gitlab-Event": event, "Idempotency-Key": delivery, "X-Gitlab-Token": secret}

    def about(self, by, **more):
        return {"project": {"path_with_namespace": "acme/train"}, "user": self.user(by), **more}

    def pushed(self, by, **more):
        attributes = {"iid": 7, "action": "update", "oldrev": "0" * 40, "last_commit": {"id": self.head}, **more}
        return "Merge Request Hook", self.about(by, object_attributes=attributes)

    def labelled(self, by):
        return self.pushed(by, oldrev=None)

    def closed(self, by):
        return self.pushed(by, action="close")

    def reopened(self, by):
        return self.pushed(by, action="reopen")

    def retargeted(self, by):
        event, payload = self.labelled(by)
        return event, {**payload, "changes": {"target_branch": {"current": self.base}}}

    def commented(self, by, text):
        note = {"noteable_type": "MergeRequest", "action": "create", "note": text, "id": len(self.comments)}
        return "Note Hook", self.about(by, object_attributes=note, merge_request={"iid": 7})
