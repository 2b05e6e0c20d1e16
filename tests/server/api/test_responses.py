"""Service.call holds every JSON response to its schema. These tests see that it misses no route and no fault."""

import copy

import jsonschema
from harness import wait_for
from training import add_job, commit_with, curve


def test_every_json_route_answers_as_its_schema_says(project, service, peers):
    add_job(project, "a")
    add_job(project, "good", golden="golden.jsonl")
    project.write("golden.jsonl", curve())
    project.commit()
    files = {
        "token_file": service.secret("token", "provider-token"),
        "webhook_secret_file": service.secret("hook", "hook-secret"),
    }
    gitlab = {"api": peers().url, "repository": "acme/train", "trusted": ["ana"], **files}
    service.configure({"gitlab": gitlab, "schedules": [{"cron": "0 0 29 2 *"}]}, from_git=True)
    service.start().run()
    commit_with(project, "a", lacks="gone")
    service.run()

    def succeed(method, path, body=None, **options):
        reply = service.call(method, path, body, **options)
        assert reply.status < 300, (method, path, reply.text)

    succeed("POST", "pipelines/2/jobs/a/quarantine", {"reason": "Known", "link": "AM-1"})
    (incident,) = service.get("pipelines/2/incidents")["incidents"]
    succeed("POST", "pipelines/2/quarantine", {"signature": incident["signature"], "reason": "Known", "link": "AM-1"})
    succeed("POST", "pipelines/1/accept", {"jobs": ["good"], "reason": "New"})
    succeed("POST", "bisections", {"job": "a"})
    wait_for(lambda: service.get("bisections/1")["culprit"])
    required = {"diff": "?before=1&after=2", "commits": "?since=1"}
    for method, template in service.schemas.json_routes():
        for job in ("a", "good") if "{job}" in template else ("",):
            if method == "GET":
                path = template.format(id=2, job=job, project="p", number=1)
                succeed(method, path + required.get(path.rpartition("/")[2], ""))
    succeed("GET", "pipelines?full=true")
    for path in ("bisections/1/cancel", "pipelines/2/retriage", "pipelines/2/cancel", "pipelines/2/retry", "session"):
        succeed("POST", path)
    succeed("POST", "tokens", {"role": "viewer"})
    succeed("PUT", "queue", {"paused": False})
    for path in ("tokens/2", "quarantines/1", "session"):
        succeed("DELETE", path)
    succeed("POST", "/hooks/p", {}, token=None, headers={"X-Gitlab-Token": "hook-secret"})
    assert service.checked_routes == service.schemas.json_routes()


FAULTS = {
    "an undeclared key": lambda pipeline: pipeline.update(colour="red"),
    "an undeclared key deep inside": lambda pipeline: pipeline["jobs"][0]["attempts"][0]["diagnosis"].update(x=1),
    "a missing key": lambda pipeline: pipeline["jobs"][0].pop("owner"),
    "a missing key that may be null": lambda pipeline: pipeline.pop("bisection"),
    "a wrong type": lambda pipeline: pipeline.update(id="1"),
    "an unknown status": lambda pipeline: pipeline.update(status="green"),
}


def test_a_document_that_differs_from_its_schema_is_refused(project, service):
    project.recipe("a", "false")
    pipeline = service.start().ended(service.begin())
    validator = service.schemas.validator({"$ref": "#/components/schemas/Pipeline"})
    validator.validate(pipeline)
    for name, spoil in FAULTS.items():
        spoilt = copy.deepcopy(pipeline)
        spoil(spoilt)
        assert not validator.is_valid(spoilt), name
    for schema in service.get("openapi.json")["components"]["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)
