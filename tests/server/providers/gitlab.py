"""A stand-in for GitLab. A status is a job of one pipeline, by the rules of Ci::CreateCommitStatusService."""

import re
from datetime import timedelta, timezone
from urllib.parse import parse_qsl, urlsplit

from server.providers import gitlab_description
from server.providers.provider import Provider

TARGET, FORK = 1, 2
ZONE = timezone(timedelta(hours=-8))  # A server of one's own can have any.


class GitLab(Provider):
    name, prefix, ref, author_key = "gitlab", "/projects/acme%2Ftrain", "refs/merge-requests/7/head", "author"
    comments_path, edit = "/merge_requests/7/notes", r"PUT /merge_requests/7/notes/(\d+)"
    waiting, running, failed, cancelled = "pending", "running", "failed", "canceled"
    queue_ref = "refs/merge-requests/7/train"
    description = gitlab_description

    def __init__(self, service):
        super().__init__(service)
        self.source, self.branch, self.writable, self.pipelines, self.parents = TARGET, "patch", {TARGET}, [], {}
        self.has_trains = True

    def user(self, name):
        return {"username": name, "id": self.users[name]}

    def time(self, time):
        return time.astimezone(ZONE).isoformat(timespec="milliseconds")

    def add_pipeline(self, project, sha, ref, source="merge_request_event"):
        pipeline = {"id": len(self.pipelines) + 500, "project_id": project, "sha": sha, "ref": ref, "source": source}
        self.pipelines.append(pipeline)
        return pipeline["id"]

    def add_merged_result(self):
        sha = f"{len(self.pipelines):040}"
        self.parents[sha] = [self.project.git("rev-parse", self.base), self.head]
        return self.add_pipeline(TARGET, sha, "refs/merge-requests/7/merge")

    def own_pipelines(self):
        """Those that the request started come before those of its branch, and then the newest first."""
        started = [one for one in reversed(self.pipelines) if one["source"] == "merge_request_event"]
        of_branch = [
            one for one in reversed(self.pipelines) if (one["project_id"], one["ref"]) == (self.source, self.branch)
        ]
        return started + [one for one in of_branch if one not in started]

    def head_pipeline(self):
        own = (one for one in self.own_pipelines() if self.head in (one["sha"], *self.parents.get(one["sha"], [])[1:]))
        return next(own, None)

    def states_in(self, pipeline):
        return [one["state"] for one in self.statuses if one["pipeline"] == pipeline]

    def queue_changed(self, commit):
        if self.queued:
            self.add_pipeline(TARGET, commit, self.queue_ref)
        return self.pipeline_changed()

    def documents(self):
        pull = {"iid": 7, "state": "opened" if self.is_open else "closed", "sha": self.head, "draft": self.is_draft}
        pull |= {"author": self.user(self.author), "updated_at": self.time(self.updated_at)}
        pull |= {"source_branch": self.branch, "target_branch": self.base}
        pull |= {"source_project_id": self.source, "target_project_id": TARGET}
        push = {"ref_type": "branch", "ref": self.branch, "commit_to": self.head}
        pushes = [{"author": self.user(self.pusher), "push_data": push}] if self.pusher else None
        cars = [
            {"merge_request": {"iid": 7}, "target_branch": self.base, "pipeline": one}
            for one in self.pipelines
            if one["sha"] == self.queued
        ]
        return {
            "GET /merge_requests": [pull] if self.head and self.is_open and not self.is_deleted else [],
            "GET /merge_requests/7": {**pull, "head_pipeline": self.head_pipeline()},
            "GET /merge_requests/7/pipelines": self.own_pipelines(),
            "GET /pipelines": [one for one in reversed(self.pipelines) if one["project_id"] == TARGET],
            "GET /merge_trains": cars if self.has_trains else None,
            "GET /members/all/3": {"access_level": 30, "state": "active"},
            f"GET /projects/{self.source}/events": pushes,
            **{
                f"GET /projects/{TARGET}/repository/commits/{sha}": {"parent_ids": ids}
                for sha, ids in self.parents.items()
            },
        }

    def answer(self, method, path, headers, body):
        answer, url = super().answer(method, path, headers, body), urlsplit(path)
        if answer[0] != 404 or not self.has_access:
            return answer
        if found := re.fullmatch(r"/projects/(\d+)/statuses/(\w+)", url.path):
            return self.set_status({**body, "commit": found[2]}, int(found[1]))
        if url.path == "/users":
            name = dict(parse_qsl(url.query))["username"].lower()
            return 200, {}, [self.user(name)] if name in self.users else []
        return answer

    def set_status(self, status, project=TARGET):
        if project not in self.writable:
            return 403, {}, {"message": "403 Forbidden"}
        if "ref" not in status:
            return 404, {}, {"message": "404 References for commit Not Found"}
        place = (project, status["commit"], status["ref"])
        matching = [one["id"] for one in self.pipelines if (one["project_id"], one["sha"], one["ref"]) == place]
        if "pipeline_id" in status and int(status["pipeline_id"]) not in matching:
            return 404, {}, {"message": "404 Pipeline for pipeline_id, sha and ref Not Found"}
        pipeline = int(status.get("pipeline_id", matching[-1] if matching else self.add_pipeline(*place, "external")))
        before = [one["state"] for one in self.statuses if (one["pipeline"], one["name"]) == (pipeline, status["name"])]
        if (*before[-1:], status["state"]) in (("pending", "pending"), ("running", "pending"), ("running", "running")):
            return 400, {}, {"message": f"Cannot transition status via :run from :{before[-1]}"}
        self.statuses.append({**status, "pipeline": pipeline})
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

    def readied(self, by):
        event, payload = self.labelled(by)
        return event, {**payload, "changes": {"draft": {"previous": True, "current": False}}}

    def pipeline_changed(self):
        attributes = {"id": self.pipelines[-1]["id"], "status": "running" if self.queued else "canceled"}
        return "Pipeline Hook", self.about("maintainer", object_attributes=attributes, merge_request={"iid": 7})

    def commented(self, by, text):
        note = {"noteable_type": "MergeRequest", "action": "create", "note": text, "id": len(self.comments) + 99}
        return "Note Hook", self.about(by, object_attributes=note, merge_request={"iid": 7})
