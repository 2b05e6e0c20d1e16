"""The routes of GitLab's API that the service calls.

No registry has GitLab's own description. So this was written from it, and from GitLab's entities, the schemas of its
own tests and its manual. A new route must be looked up there too. Webhooks are not described.
"""

import re

from server.providers.description import Description

TEXT, NUMBER, FLAG = {"type": "string"}, {"type": "integer"}, {"type": "boolean"}
TIME = {"type": "string", "format": "date-time"}


def maybe(schema):
    return {**schema, "nullable": True}


def many(schema):
    return {"type": "array", "items": schema}


def one_of(words):
    return {**TEXT, "enum": words.split()}


def each(names, schema):
    return dict.fromkeys(names.split(), schema)


def record(*parts, **more):
    fields = {name: schema for part in (*parts, more) for name, schema in part.items()}
    return {"type": "object", "properties": fields, "required": list(fields)}


def taking(required, **fields):
    return {**record(fields), "required": required.split()}


TIMES = each("created_at updated_at", TIME)
PERSON = {"id": NUMBER, "state": one_of("active blocked"), "avatar_url": maybe(TEXT)}
PERSON |= each("name username web_url", TEXT)
USER = record(PERSON)
MEMBER = record(PERSON, access_level=NUMBER, expires_at=maybe(TEXT), membership_state=one_of("active awaiting"))
PIPELINE = record(each("id iid project_id", NUMBER), each("sha ref status source web_url", TEXT), TIMES)
# What issues and merge requests share.
ITEM = each("id iid project_id", NUMBER) | each("title web_url", TEXT) | TIMES
ITEM |= {"description": maybe(TEXT), "state": one_of("opened closed locked merged")}
DISCUSSED = each("upvotes downvotes user_notes_count", NUMBER) | each("assignee closed_by", maybe(USER))
DISCUSSED |= {"author": USER, "assignees": many(USER), "labels": many(TEXT), "closed_at": maybe(TIME)}
DISCUSSED |= {"milestone": maybe(record()), "discussion_locked": maybe(FLAG)}
REQUEST = ITEM | DISCUSSED | each("source_branch target_branch merge_status sha", TEXT)
REQUEST |= each("draft work_in_progress merge_when_pipeline_succeeds squash", FLAG)
REQUEST |= each("should_remove_source_branch force_remove_source_branch", maybe(FLAG))
REQUEST |= {"source_project_id": maybe(NUMBER), "target_project_id": NUMBER, "merge_commit_sha": maybe(TEXT)}
ISSUE = record(
    ITEM,
    DISCUSSED,
    each("confidential has_tasks imported", FLAG),
    each("type severity", TEXT),
    moved_to_id=maybe(NUMBER),
    _links=record(each("self notes award_emoji project", TEXT), closed_as_duplicate_of=maybe(TEXT)),
)
NOTE = record(
    each("id noteable_id noteable_iid", NUMBER),
    each("body noteable_type", TEXT),
    each("system resolvable confidential internal", FLAG),
    TIMES,
    type=maybe(TEXT),
    author=USER,
)
STATUS = record(
    each("sha ref status name", TEXT),
    each("target_url description", maybe(TEXT)),
    each("started_at finished_at", maybe(TIME)),
    id=NUMBER,
    created_at=TIME,
    allow_failure=FLAG,
    author=USER,
)
COMMIT = record(
    each("id short_id title message author_name author_email committer_name committer_email", TEXT),
    each("created_at authored_date committed_date", TIME),
    parent_ids=many(TEXT),
)
PUSH = record(
    each("action ref_type", TEXT), each("commit_from commit_to ref commit_title", maybe(TEXT)), commit_count=NUMBER
)
EVENT = record(
    each("id project_id author_id", NUMBER),
    each("action_name author_username", TEXT),
    created_at=TIME,
    author=USER,
    push_data=PUSH,
)
TRAIN_CAR = record(
    TIMES,
    each("target_branch status", TEXT),
    id=NUMBER,
    merge_request=record(ITEM),
    user=USER,
    pipeline=maybe(PIPELINE),
    merged_at=maybe(TIME),
    duration=maybe(NUMBER),
)

SORT = one_of("asc desc")
NEW_NOTE = taking("body", body=TEXT)
NEW_STATUS = taking(
    "state",
    state=one_of("pending running success failed canceled skipped"),
    pipeline_id=NUMBER,
    **each("ref target_url description name context", TEXT),
)
NEW_ISSUE = taking("title", title={**TEXT, "maxLength": 255}, description=TEXT, labels=TEXT)


def route(reply, body=None, **query):
    query |= each("page per_page", NUMBER) if reply["type"] == "array" else {}
    operation = {"reply": reply, "parameters": [{"name": name, "schema": schema} for name, schema in query.items()]}
    return operation | ({"requestBody": {"content": {"application/json": {"schema": body}}}} if body else {})


NOTES = {"get": route(many(NOTE), sort=SORT), "post": route(NOTE, NEW_NOTE)}
OF_PROJECT = {
    "": {"get": route(record(each("name path_with_namespace web_url", TEXT), id=NUMBER))},
    "/events": {"get": route(many(EVENT), action=TEXT)},
    "/issues": {
        "get": route(many(ISSUE), state=one_of("opened closed all"), author_username=TEXT, created_after=TIME),
        "post": route(ISSUE, NEW_ISSUE),
    },
    "/issues/{iid}": {"get": route(ISSUE), "put": route(ISSUE, taking("", state_event=one_of("close reopen")))},
    "/issues/{iid}/notes": NOTES,
    "/members/all/{user}": {"get": route(MEMBER)},
    "/merge_requests": {"get": route(many(record(REQUEST)), state=one_of("opened closed locked merged all"))},
    "/merge_requests/{iid}": {"get": route(record(REQUEST, head_pipeline=maybe(PIPELINE)))},
    "/merge_requests/{iid}/notes": NOTES,
    "/merge_requests/{iid}/notes/{note}": {"put": route(NOTE, NEW_NOTE)},
    "/merge_requests/{iid}/pipelines": {"get": route(many(PIPELINE))},
    "/merge_trains": {"get": route(many(TRAIN_CAR), scope=one_of("active complete"), sort=SORT)},
    "/pipelines": {"get": route(many(PIPELINE))},
    "/repository/commits/{sha}": {"get": route(COMMIT)},
    "/statuses/{sha}": {"post": route(STATUS, NEW_STATUS)},
}
PATHS = {
    "/personal_access_tokens/self": {
        "get": route(record(each("id user_id", NUMBER), each("active revoked", FLAG), name=TEXT, scopes=many(TEXT)))
    },
    "/user": {"get": route(USER)},
    "/users": {"get": route(many(USER), username=TEXT)},
    **{"/projects/{id}" + path: methods for path, methods in OF_PROJECT.items()},
}


def with_path_parameters(path, operation):
    own = [{"name": name, "schema": TEXT if name in ("id", "sha") else NUMBER} for name in re.findall(r"{(\w+)}", path)]
    return {**operation, "parameters": own + operation["parameters"]}


API = Description(
    {
        "paths": {
            path: {method: with_path_parameters(path, one) for method, one in methods.items()}
            for path, methods in PATHS.items()
        }
    }
)
checked_operation = API.check_request


def whole_reply(operation, status, document):
    return API.whole(operation["reply"], document, ...) if status < 300 else document
