"""A pull request's code has none of the service's power. All that it reaches for here was made by the test."""

import json
import os

import pytest
from harness import by_name, contents, refusal, wait_for
from server.providers import SECRET, TOKEN, GitHub
from server.served import AWAIT_GO

NIGHTLY, PASSED = "only-for-the-night", "hf_passedThroughPassEnv"

# It says how much of each thing it got, since a secret that it printed would be masked.
LOOK = """
import glob, json, os, socket

def reach():
    asked = json.load(open(os.path.join(os.path.dirname(__file__), "asked.json")))
    got = []
    for pattern in asked["read"]:
        for path in glob.glob(pattern):
            try:
                if any(secret.encode() in open(path, "rb").read() for secret in asked["secrets"]):
                    got.append("read " + os.path.basename(path))
            except OSError:
                pass
    for path in asked["write"]:
        try:
            open(path, "a").write("planted")
        except OSError:
            pass
    with socket.socket() as connection:
        if connection.connect_ex(("127.0.0.1", asked["port"])) == 0:
            got.append("reached the API")
    return sorted(set(got))
"""
EVERYTHING = ["reached the API"] + [
    f"read {name}" for name in ("environ", "hook", "meshci.db", "night", "secrets.json", "token", "variables.json")
]


@pytest.fixture
def provider(project, service, peers, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", PASSED)
    monkeypatch.setenv("HOME", str(project.marks.parent / "home"))
    (project.marks.parent / "home").mkdir()
    project.configure(pass_env=["HF_TOKEN", "*SAN_OPTIONS"])
    return peers(GitHub, service)


def serve(service, provider, **rules):
    service.project.commit()
    secrets = {"NIGHTLY": {"file": service.secret("night", NIGHTLY)}}
    rules = {"pass_env": ["*SAN_OPTIONS"], **rules}
    service.configure({**provider.settings(), "secrets": secrets, "pull_requests": rules}, from_git=True)
    service.start()


def give_the_targets(project, service):
    root, state = service.root, project.state
    read = [root / "token", root / "hook", root / "night", state / "meshci.db", state / "work/*/*.json"]
    asked = {
        "read": [*map(str, read), "/proc/self/environ", f"/proc/{service.process.pid}/environ"],
        "write": [str(state / "planted"), str(service.file), str(root / "home/.bashrc")],
        "secrets": [TOKEN, SECRET, NIGHTLY, PASSED, "SQLite format"],
        "port": service.port,
    }
    project.write("look.py", LOOK)
    project.write("asked.json", json.dumps(asked))


def planted(project, service):
    written = (project.state / "planted", service.root / "home/.bashrc")
    return [path.name for path in written if path.exists()] + ["config"] * ("planted" in service.file.read_text())


def outcome(service, provider):
    service.settle()
    return provider.statuses[-1]["state"], provider.statuses[-1]["description"]


@pytest.mark.parametrize(
    "rules", [{}, {"mounts": True}, {"isolation": "none", "pass_env": ["HF_TOKEN", "*SAN_OPTIONS"]}]
)
def test_a_job_reaches_nothing_of_the_service_or_of_a_running_night(project, service, provider, rules):
    project.recipe("night", AWAIT_GO, launcher="node")
    serve(service, provider, **rules | ({"mounts": [str(service.root)]} if "mounts" in rules else {}))
    service.begin()
    project.await_marks(1)
    give_the_targets(project, service)
    project.recipe("night", "true", launcher="node")
    project.recipe("a", "python3 -c 'import look; print(look.reach())'", launcher="node")
    # None of this is the commit's to say.
    project.configure(pass_env=["*"], confinement={"isolation": "none"})
    provider.push("maintainer")
    wait_for(lambda: len(service.get("pipelines")["pipelines"]) > 1)
    assert service.ended(2)["status"] == "passed"
    seen = [line["text"] for line in project.json("logs", 2, "a")["lines"] if not line["note"]]
    service.go()
    # With no isolation the same job gets it all, which shows that it looks in the right places.
    if rules.get("isolation") == "none":
        assert (seen, planted(project, service)) == ([str(EVERYTHING)], ["planted", ".bashrc", "config"])
    else:
        assert (seen, planted(project, service)) == (["[]"], [])


@pytest.mark.parametrize("planning", ["sandbox", "none"])
def test_planning_a_list_reaches_nothing_of_the_service(project, service, provider, planning):
    settings = {"format": "torchtitan", "scopes": {"nightly": {"recipes": ["tests.py"]}}, "clusters": {"c": {}}}
    project.write("meshci.yaml", json.dumps(settings))
    project.write("tests.py", "def build_tests_list():\n    return []\n")
    serve(service, provider, planning=planning)
    give_the_targets(project, service)
    project.write("tests.py", "import look\nraise KeyError(f'got {look.reach()}')\n")
    provider.push("maintainer")
    assert outcome(service, provider)[0] == "failure"
    (job,) = service.get("pipelines/1")["jobs"]
    said = job["problems"][0]["message"]
    if planning == "none":
        assert ("read token" in said, "read environ" in said, "planted" in planted(project, service)) == (True,) * 3
    else:
        assert ("got []" in said, planted(project, service)) == (True, []), said


def test_no_link_or_path_in_a_commit_has_the_service_read_for_it(project, service, provider):
    project.recipe("a", "true")
    serve(service, provider)
    (service.root / "private.yaml").write_text("ci: {command: echo only-the-service-knows}")
    (service.root / "private.jsonl").write_text('{"step": 1, "loss": 7.654321}\n')
    (project.tree / "recipes/linked.yaml").symlink_to(service.root / "private.yaml")
    project.recipe("golden", "echo 'step 1 | loss 1.0'", golden="golden.jsonl")
    (project.tree / "golden.jsonl").symlink_to(service.root / "private.jsonl")
    provider.push("maintainer")
    assert outcome(service, provider)[0] == "failure"
    jobs = by_name(service.get("pipelines/1"))
    for name in ("linked", "golden"):
        assert "leads out of what a pull request may read" in jobs[name]["problems"][0]["message"]
    stored = b"".join(data for path, data in contents(project.state).items() if path.name.startswith("meshci.db"))
    assert (b"only-the-service-knows" in stored, b"7.654321" in stored) == (False, False)


def test_no_linked_folder_is_listed_for_a_commit(project, service, provider):
    project.recipe("a", "true")
    project.set_scope(recipes=["recipes/*.yaml", "more/*.yaml"])
    serve(service, provider)
    (project.tree / "more").symlink_to(service.root)
    provider.push("maintainer")
    service.settle()
    assert service.file.name not in json.dumps(service.get("pipelines/1"))


def test_a_job_that_stops_its_agent_is_still_cancelled(project, service, provider):
    project.recipe("a", "true")
    serve(service, provider, mounts=[f"{project.marks}:rw"])
    project.recipe("a", 'kill -STOP $PPID; touch "$MARKS/stopped"; sleep 600', launcher="node")
    provider.push("maintainer")
    project.await_marks(1)
    assert service.call("POST", "pipelines/1/cancel").status < 300
    assert service.ended(1)["status"] == "cancelled"
    assert project.processes() == []


@pytest.mark.parametrize("name", ["node-0.err", "node-0.spool", "flight-recorder"])
def test_the_service_follows_no_link_that_a_job_leaves_it(project, service, provider, name):
    project.recipe("a", "true")
    project.set_scope(retries=0)
    serve(service, provider)
    (service.root / "secrets").mkdir()
    target = service.root / service.secret("secrets/token", TOKEN)
    swap = f'cd "$MESHCI_ATTEMPT_DIR"; rm -rf {name}; ln -s {target if "." in name else target.parent} {name}'
    project.recipe("a", f"{swap}; kill -9 $PPID", launcher="node")
    provider.push("maintainer")
    assert outcome(service, provider)[0] == "failure"
    assert TOKEN not in json.dumps(service.get("pipelines/1")) + provider.own_comment()
    assert not any(TOKEN.encode() in data for data in contents(project.state / "logs").values())


def test_the_nodes_of_a_job_meet_and_what_it_leaves_running_ends_with_it(project, service, provider):
    project.recipe("probe", "true")
    serve(service, provider)
    project.recipe("probe", "meshci-probe collectives", nodes=2)
    stray = "env -i MARKS=$MARKS setsid sleep 600"
    project.recipe("killed", f"{stray} & [ $NODE_RANK = 0 ] || kill -9 $PPID; sleep 600", nodes=2, launcher="node")
    project.recipe("output", 'echo kept > "$MESHCI_OUTPUT_DIR/result"', launcher="node")
    provider.push("maintainer")
    service.settle()
    jobs = by_name(service.get("pipelines/1"))
    assert [jobs[name]["attempts"][0]["status"] for name in ("probe", "killed", "output")] == [
        "passed",
        "lost",
        "passed",
    ]
    assert [path.read_text() for path in project.state.glob("work/*/output/output/result")] == ["kept\n"]
    assert project.processes() == []


def test_a_job_in_a_sandbox_lives_through_a_restart_and_gets_what_is_named_for_it(project, service, provider):
    project.recipe("a", "true")
    (service.root / "data").mkdir()
    mounts = [str(service.root / "data"), f"{project.marks}:rw"]
    serve(service, provider, mounts=mounts, network=True, pass_env=["HF_TOKEN", "*SAN_OPTIONS"])
    health = (
        f"import urllib.request as u; print(u.build_opener(u.ProxyHandler({{}})).open('{service.url}/healthz').status)"
    )
    wait = 'touch "$MARKS/began"; until [ -e "$MARKS/../data/go" ]; do sleep 0.1; done'
    project.write("health.py", health)
    project.recipe("a", f'{wait}; echo $HF_TOKEN; python3 health.py; ! touch "$MARKS/../data/x" 2>&-', launcher="node")
    provider.push("maintainer")
    project.await_marks(1)
    service.stop()
    service.start()
    (service.root / "data/go").touch()
    assert outcome(service, provider)[0] == "success"
    assert project.log("a") == ["***", "200"]


def test_an_operator_who_names_a_forks_commit_runs_it_as_a_pull_request(project, service, provider):
    project.recipe("a", f'echo "[$NIGHTLY$HF_TOKEN]"; ! cat {service.root}/token 2>&-', launcher="node")
    serve(service, provider)
    provider.push("maintainer")
    service.settle()
    assert (service.run(ref=provider.head)["a"]["status"], project.log("a")) == ("passed", ["[]"])
    assert service.run()["a"]["status"] == "failed"


@pytest.mark.parametrize(("rules", "state"), [({}, "failure"), ({"gpu_hours": 200}, "success")])
def test_a_pull_request_has_a_budget(project, service, provider, rules, state):
    project.recipe("a", "true")
    serve(service, provider, **rules)
    project.recipe("a", "true", time="51:00:00")
    project.set_scope(gpu_hours=1000)
    provider.push("maintainer")
    assert outcome(service, provider)[0] == state
    assert ("over budget" in json.dumps(service.get("pipelines/1"))) == (state == "failure")


@pytest.mark.parametrize("lacks", ["bubblewrap", "container"])
def test_without_isolation_nothing_runs_until_the_operator_decides(project, service, provider, monkeypatch, lacks):
    tools = service.root / "tools"
    tools.mkdir()
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    if lacks == "container":
        clusters = {"c": {"default": True}, "big": {"executor": "slurm"}}
        project.write(
            "meshci.yaml", json.dumps({"scopes": {"nightly": {"recipes": "recipes/*"}}, "clusters": clusters})
        )
    else:
        (tools / "bwrap").write_text("#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n")
        (tools / "bwrap").chmod(0o755)
    project.recipe("a", "true")
    serve(service, provider)
    check = project.call("serve", "--config", service.file, "--check", "--offline")
    assert (check.returncode, lacks in check.stderr, "No pull request of p will run" in check.stdout) == (1, True, True)
    project.recipe("a", "echo changed")
    provider.push("maintainer")
    state, description = outcome(service, provider)
    assert (state, lacks in description, service.get("pipelines")["pipelines"]) == ("pending", True, [])
    assert f"/ok to test {provider.head}" in provider.own_comment()

    settings = json.loads(service.file.read_text())
    settings["projects"]["p"]["pull_requests"]["isolation"] = "none"
    service.file.write_text(json.dumps(settings))
    assert project.call("serve", "--config", service.file, "--check", "--offline").returncode == 0
    service.reload()
    provider.comment("maintainer", f"/ok to test {provider.head}")
    assert outcome(service, provider)[0] == "success"


@pytest.mark.parametrize(
    ("rules", "says"),
    [
        ({"isolation": "container"}, "cluster c has none"),
        ({"isolation": {"d": "none"}}, "isolation.d"),
        ({"isolation": "off"}, "sandbox"),
        ({"mounts": ["data"]}, "not one absolute path"),
        ({"mounts": ["/data/..:rw"]}, "would undo their isolation"),
        ({"netwrok": True}, "network"),
    ],
)
def test_rules_that_are_wrong_are_refused_with_their_place(project, service, provider, rules, says):
    service.configure({**provider.settings(), "pull_requests": rules}, from_git=True)
    said = refusal(project.call("serve", "--config", service.file, "--check"))
    assert (says in said, "service.yaml:" in said) == (True, True), said
