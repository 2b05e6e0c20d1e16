"""A running `meshci serve`, and stand-ins for those whom it calls."""

import contextlib
import http.client
import json
import signal
import sqlite3
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import PATIENCE_S, by_name, wait_for
from server.schemas import Schemas

AWAIT_GO = 'mktemp "$MARKS/$MESHCI_JOB.XXXXXX" >/dev/null; until [ -e "$MARKS/../go" ]; do sleep 0.1; done'


@dataclass
class Reply:
    status: int
    headers: object
    text: str

    @property
    def json(self):
        return json.loads(self.text)


def full_path(path):
    return path if path.startswith("/") else f"/api/v1/{path}"


class Service:
    """Serves the project's tree as `p`. With `from_git`, it serves the tree as a remote repository."""

    schemas = None  # Every service has the same, so only the first is asked for them.

    def __init__(self, project):
        self.project, self.root, self.process, self.port = project, project.marks.parent, None, 0
        self.file, self.log = self.root / "service.yaml", self.root / "service.log"
        self.token = project.json("token", "create", "--role", "admin", "--name", "ana")["token"]
        self.checked_routes = set()
        self.configure()

    def configure(self, p=None, from_git=False, **settings):
        source = {"tree": str(self.project.tree)}
        if from_git:
            (self.root / "p.yaml").write_text((self.project.tree / "meshci.yaml").read_text())
            source = {"git": str(self.project.tree), "config": "p.yaml"}
        settings = {"min_free_gib": 0.001, **settings, "projects": {"p": {**source, **(p or {})}}}
        self.file.write_text(json.dumps(settings, indent=1))

    def secret(self, name, value):
        (self.root / name).write_text(value + "\n")
        return name

    def events(self, name):
        lines = self.log.read_text().split("\n")[:-1] if self.log.exists() else []
        return [one for one in (json.loads(line) for line in lines if line.startswith("{")) if one["event"] == name]

    def start(self, *words):
        before = len(self.events("listening"))
        with self.log.open("a") as log:
            words = words or ("--config", self.file)
            self.process = self.project.start("serve", *words, "--listen", f"127.0.0.1:{self.port}", stderr=log)
        wait_for(lambda: len(self.events("listening")) > before or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        self.port = int(self.events("listening")[-1]["address"].rpartition(":")[2])
        self.url = f"http://127.0.0.1:{self.port}"
        if not Service.schemas:
            with self.open("GET", "openapi.json") as response:
                Service.schemas = Schemas(json.load(response))
        return self

    def stop(self, how=signal.SIGTERM):
        """A sanitizer's report shows here, as another exit status."""
        self.process.send_signal(how)
        status = self.project.finish(self.process).returncode
        self.process = None
        assert status == (0 if how == signal.SIGTERM else -how), self.log.read_text()[-5000:]

    def reload(self):
        def count():
            return len(self.events("reloaded") + self.events("reload_refused"))

        before = count()
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: count() > before)

    def open(self, method, path, body=None, token=..., headers=None):
        token = self.token if token is ... else token
        headers = {**({"Authorization": f"Bearer {token}"} if token else {}), **(headers or {})}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        connection.request(method, full_path(path), json.dumps(body) if isinstance(body, dict) else body, headers)
        return connection.getresponse()

    def call(self, method, path, *words, **options):
        """Fails if a JSON reply differs from its schema."""
        with self.open(method, path, *words, **options) as response:
            reply = Reply(response.status, response.headers, response.read().decode())
        if route := self.schemas.check_reply(method, full_path(path), reply):
            self.checked_routes.add(route)
        return reply

    def get(self, path):
        reply = self.call("GET", path)
        assert reply.status == 200, reply.text
        return reply.json

    def begin(self, **asked):
        reply = self.call("POST", "pipelines", asked)
        assert reply.status == 201, reply.text
        return reply.json["id"]

    def ended(self, pipeline):
        wait_for(lambda: self.call("GET", f"pipelines/{pipeline}/summary").json["status"] not in ("running", 404))
        return self.get(f"pipelines/{pipeline}")

    def run(self, **asked):
        return by_name(self.ended(self.begin(**asked)))

    def sql(self, statement):
        with contextlib.closing(sqlite3.connect(self.project.state / "meshci.db", timeout=30)) as database, database:
            return database.execute(statement).fetchall()

    def settle(self):
        """Waits until it has nothing left to do."""
        pipelines = "SELECT 1 FROM pipelines WHERE started_by IS NOT NULL AND NOT followed_up"
        wait_for(lambda: not self.sql(f"{pipelines} UNION SELECT 1 FROM outbox WHERE NOT closed"))

    def remote(self, *words, **options):
        return self.project.start(*words, "--server", self.url, env={"MESHCI_TOKEN": self.token}, **options)

    def cli(self, *words, **options):
        return self.project.finish(self.remote(*words, **options))

    def go(self):
        (self.root / "go").touch()


def read_events(response):
    """Server-sent events, as dicts."""
    event = {}
    for line in response:
        name, _, value = line.decode().rstrip("\n").partition(": ")
        if value:
            event[name] = json.loads(value) if name == "data" else value
        elif event:
            yield event
            event = {}


class Peer(ThreadingHTTPServer):
    """Takes whatever is sent to it. `refusals` are given first, each a status and headers."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url, self.taken, self.refusals = f"http://127.0.0.1:{self.server_port}", [], []
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def answer(self, method, path, headers, body):
        self.taken.append(body)
        return 200, {}, {}

    def respond(self, method, path, headers, body):
        """What is sent for an `answer`."""
        return self.answer(method, path, headers, body)

    def close(self):
        self.shutdown()
        self.server_close()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            if self.server.refusals:
                (status, headers), document = self.server.refusals.pop(0), {}
            else:
                status, headers, document = self.server.respond(self.command, self.path, self.headers, body)
            text = json.dumps(document).encode()
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(text)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(text)

        do_POST = do_PUT = do_PATCH = do_GET

        def log_message(self, *words):
            pass
