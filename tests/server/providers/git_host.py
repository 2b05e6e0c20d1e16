"""Repositories over HTTP, by git's own http-backend, with the download half of Git LFS's API."""

import base64
import gzip
import hashlib
import json
import os
import shutil
import subprocess
from http.server import BaseHTTPRequestHandler
from urllib.parse import urlsplit

import pytest
from server.served import Peer

LFS_ATTRIBUTES = "*.bin filter=lfs diff=lfs merge=lfs -text\n"


def need_lfs():
    if not shutil.which("git-lfs"):
        pytest.skip("needs git-lfs")


def pointer_to(text):
    digest = hashlib.sha256(text.encode()).hexdigest()
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {len(text)}\n"


class GitHost(Peer):
    """`passwords` are those that it takes, and `logins` all that it has been sent. Only `public` paths need none."""

    def __init__(self, folder, passwords=()):
        super().__init__()
        self.folder, self.passwords, self.public, self.moved = folder, passwords, set(), {}
        self.logins, self.paths, self.objects, self.on_login = [], [], {}, lambda: None
        self.refuses_lfs = False
        self.storage = self  # Where LFS files are downloaded from.

    def add(self, name, tree):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).symlink_to(tree / ".git")
        return f"{self.url}/{name}"

    def store(self, text):
        self.objects[hashlib.sha256(text.encode()).hexdigest()] = text
        return pointer_to(text)

    def serve(self, method, target, headers, body):
        url = urlsplit(target)
        name = url.path[1:].partition(".git/")[0] + ".git"
        login = base64.b64decode(headers.get("Authorization", "").removeprefix("Basic ")).decode()
        self.paths.append(url.path)
        if login:
            self.logins.append(login)
            self.on_login()
        if name in self.moved:
            return (
                301 if method == "GET" else 307,
                {"Location": self.moved[name] + target.removeprefix(f"/{name}")},
                b"",
            )
        if url.path.startswith("/objects/"):
            return 200, {}, self.objects[url.path.removeprefix("/objects/")].encode()
        is_known = name in self.public or login.partition(":")[2] in self.passwords
        if not is_known or (self.refuses_lfs and "/lfs/" in url.path):
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        if url.path.endswith("/objects/batch"):
            batch = {"objects": [self.download_of(one) for one in json.loads(body)["objects"]]}
            return 200, {"Content-Type": "application/vnd.git-lfs+json"}, json.dumps(batch).encode()
        return self.run_backend(method, url, headers, body)

    def download_of(self, wanted):
        if wanted["oid"] not in self.storage.objects:
            return {**wanted, "error": {"code": 404, "message": "Object does not exist on the server"}}
        return {**wanted, "actions": {"download": {"href": f"{self.storage.url}/objects/{wanted['oid']}"}}}

    def run_backend(self, method, url, headers, body):
        variables = {"PATH": os.environ["PATH"], "GIT_PROJECT_ROOT": str(self.folder), "GIT_HTTP_EXPORT_ALL": "1"}
        variables |= {"REQUEST_METHOD": method, "PATH_INFO": url.path, "QUERY_STRING": url.query}
        variables |= {"CONTENT_TYPE": headers.get("Content-Type", ""), "GIT_PROTOCOL": headers.get("Git-Protocol", "")}
        body = gzip.decompress(body) if headers["Content-Encoding"] == "gzip" else body
        done = subprocess.run(["git", "http-backend"], env=variables, input=body, capture_output=True, check=False)
        head, _, rest = done.stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(fields.pop("Status", "200")[:3]), fields, rest

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, reply = self.server.serve(self.command, self.path, self.headers, body)
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(reply)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply)

        do_POST = do_GET

        def log_message(self, *words):
            pass


class Library:
    """A repository beside the project, to be a submodule of it."""

    def __init__(self, project, name):
        self.project, self.tree = project, project.marks.parent / name
        project.git("init", "--initial-branch=main", self.tree)

    def commit(self, files, pins=None):
        for name, text in files.items():
            (self.tree / name).write_text(text)
        self.project.git("-C", self.tree, "add", "--all")
        pin(self.project, pins or {}, self.tree)
        self.project.git("-C", self.tree, "commit", "-m", "Change")
        return self.project.git("-C", self.tree, "rev-parse", "HEAD")


def pin(project, pins, tree=None):
    """Stages submodules that are not checked out. `pins` has a URL and a commit for each path."""
    tree = tree or project.tree
    for path, (url, commit) in pins.items():
        (tree / path).mkdir(parents=True, exist_ok=True)
        for key, value in (("path", path), ("url", url)):
            project.git("-C", tree, "config", "--file", ".gitmodules", f"submodule.{path}.{key}", value)
        project.git("-C", tree, "update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
        project.git("-C", tree, "add", ".gitmodules")
