"""A stand-in for GitLab."""

from server.providers.provider import USERS, Provider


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
