"""GitHub as an App meets it: a JWT for a token that lasts an hour, and check runs."""

import base64
import json
import re
import subprocess
import time
from urllib.parse import parse_qsl, urlsplit

from server.providers.github import GitHub
from server.providers.provider import TOKEN

APP_ID, INSTALLATION = 4321, 99


def decoded(part):
    return base64.urlsafe_b64decode(part + "=" * (-len(part) % 4))


def openssl(*words, given=None):
    return subprocess.run(["openssl", *words], input=given, capture_output=True, check=False).returncode == 0


class GitHubApp(GitHub):
    def __init__(self, service):
        super().__init__(service)
        self.key, self.tokens, self.made, self.token_life_s = service.root / "app.pem", [], 0, 3600
        self.permissions = {"checks": "write", "contents": "read", "issues": "read", "pull_requests": "write"}
        self.runs, self.is_installed, self.loses_a_reply = [], True, False
        assert openssl("genrsa", "-traditional", "-out", self.key, "2048")  # That is the form that GitHub gives.

    def settings(self, **more):
        settings = super().settings(**{"app": {"id": APP_ID, "key_file": self.key.name}, **more})
        del settings["github"]["token_file"]
        return settings

    def user(self, name):
        return {**super().user(name), **({"login": "meshci[bot]"} if name == "meshci-bot" else {})}

    def is_signed(self, jwt):
        if not re.fullmatch(r"[\w-]+\.[\w-]+\.[\w-]+", jwt):
            return False
        text, _, signature = jwt.rpartition(".")
        header, claims = (json.loads(decoded(part)) for part in text.split("."))
        (file := self.service.root / "signature").write_bytes(decoded(signature))
        return (
            (header["alg"], claims["iss"]) == ("RS256", APP_ID)
            and claims["iat"] <= time.time() < claims["exp"] <= time.time() + 600
            and openssl("dgst", "-sha256", "-prverify", self.key, "-signature", file, given=text.encode())
        )

    def answer_the_app(self, method, jwt):
        if not self.is_signed(jwt):
            return 401, {}, {"message": "A JSON web token could not be decoded"}
        if not self.is_installed:
            return 404, {}, {}
        if method == "GET":
            return 200, {}, {"id": INSTALLATION, "app_id": APP_ID, "app_slug": "meshci"}
        self.made += 1
        self.tokens.append(f"ghs_installation{self.made}")
        end = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + self.token_life_s))
        permissions = {**dict.fromkeys(["checks", "contents", "issues", "pull_requests"], ...), **self.permissions}
        return 201, {}, {"token": self.tokens[-1], "expires_at": end, "permissions": permissions}

    def answer(self, method, path, headers, body):
        token, url = headers["Authorization"].removeprefix("Bearer "), urlsplit(path)
        call = f"{method} {url.path.removeprefix(self.prefix)}"
        if call in ("GET /installation", f"POST /app/installations/{INSTALLATION}/access_tokens"):
            return self.answer_the_app(method, token)
        if token not in self.tokens:
            return 401, {}, {"message": "Bad credentials"}
        if call == "GET /user" or call.startswith("POST /statuses"):
            return 403, {}, {"message": "Resource not accessible by integration"}
        if found := re.fullmatch(r"GET /commits/(\w+)/check-runs", call):
            wanted = (found[1], dict(parse_qsl(url.query))["check_name"])
            latest = [self.shown(run) for run in self.runs if (run["head_sha"], run["name"]) == wanted][-1:]
            return 200, {}, {"total_count": len(latest), "check_runs": latest}
        if call == "POST /check-runs":
            self.runs.append({"id": len(self.runs) + 1, "conclusion": None, "annotations": [], "history": []})
            return self.write_run(201, self.runs[-1], body)
        if found := re.fullmatch(r"PATCH /check-runs/(\d+)", call):
            return self.write_run(200, self.runs[int(found[1]) - 1], body)
        headers.replace_header("Authorization", f"Bearer {TOKEN}")
        return super().answer(method, path, headers, body)

    def write_run(self, status, run, body):
        assert run["conclusion"] is None or body["status"] == "completed", "a run that has ended stays so"
        annotations = body["output"].get("annotations", [])
        assert all(len(one["title"]) <= 255 and one["start_line"] >= 1 for one in annotations)
        run.update(body, annotations=run["annotations"] + annotations, history=[*run["history"], body["status"]])
        if self.loses_a_reply:
            self.loses_a_reply = False
            return 502, {}, {}
        return status, {}, self.shown(run)

    def shown(self, run):
        fields = {key: run[key] for key in ("id", "name", "head_sha", "external_id", "status", "conclusion")}
        return {**fields, "output": {"annotations_count": len(run["annotations"])}}

    def rerun(self, by):
        """As for a fork, the deliveries name no pull request."""
        run = {key: self.runs[-1][key] for key in ("id", "name", "head_sha", "external_id")}
        return self.send("check_run", self.about(by, action="rerequested", check_run={**run, "pull_requests": []}))

    def rerun_all(self, by):
        suite = {"head_sha": self.head, "pull_requests": []}
        return self.send("check_suite", self.about(by, action="rerequested", check_suite=suite))
