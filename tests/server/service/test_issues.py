"""From an incident to its issue, and on to its fix."""

import json
import re
import signal
import threading

import pytest
from harness import refusal, wait_for
from markdown_it import MarkdownIt
from server.providers.trackers import GitHubTracker, GitLabTracker
from training import add_job, commit_with, turn

HOSTILE = "@all fixes #1 !2 GH-3 https://example.com/issues/4 <img src=x> ` [a](b)"
BOTH = pytest.mark.parametrize("tracker", [GitHubTracker, GitLabTracker], indirect=True)


@pytest.fixture
def tracker(request, project, service, peers):
    made = peers(getattr(request, "param", GitHubTracker), service)
    add_job(project, "a")
    project.commit()
    service.configure({**made.settings(), "issues": True}, from_git=True)
    return made


def night(service, **lacks):
    for job, module in lacks.items():
        turn(service.project, job, lacks=module)
    service.project.commit()
    service.run()
    service.settle()


def assert_inert(markdown):
    """Outside code, nothing could mention or refer, and the only link is to the dashboard."""
    assert not re.search(r"^\s*/", markdown, re.MULTILINE)
    tokens = MarkdownIt("commonmark").parse(markdown)
    assert [one.content[:12] for one in tokens if one.type == "html_block"] == ["<!-- meshci "]
    for piece in (piece for token in tokens for piece in token.children or []):
        assert piece.type in {"text", "code_inline", "strong_open", "strong_close", "link_open", "link_close"}
        assert piece.attrs.get("href", "https://ci.example.com/").startswith("https://ci.example.com/")
        assert piece.type != "text" or not re.search(r"[@#!]\w|GH-\d|://example", piece.content)


@BOTH
def test_an_issue_follows_its_incident_from_the_first_failure_to_its_return(project, service, peers, tracker):
    owner = peers()
    notify = {"owners": {"a-team": [{"webhook": owner.url}]}}
    settings = {**tracker.settings(), "issues": {"labels": ["ci", "night"]}, "notify": notify}
    service.configure(settings, from_git=True, url="https://ci.example.com")
    service.start().run()
    project.write("gone.py", f"raise KeyError({HOSTILE!r} + '\\n/close')")
    culprit = commit_with(project, "a", HOSTILE, lacks="gone")
    night(service)
    (issue,) = tracker.issues
    link = tracker.link(issue)
    assert (issue.title.startswith("a failing on main: KeyError: '@\u2060all"), issue.labels) == (True, ["ci", "night"])
    rerun = f"    git checkout {project.git('rev-parse', 'HEAD')[:12]} && meshci run . --scope nightly --job a"
    for part in ("**cause**: code error", HOSTILE, "**jobs**: `a`", "**owner**: `a-team`", "### Evidence", rerun):
        assert part in issue.text
    assert service.get("pipelines/2/incidents")["incidents"][0]["issue"] == {"number": issue.number, "url": link}
    for text in (project.call("incidents").stdout, service.cli("show", 2).stdout, owner.taken[0]["text"]):
        assert f"issue     {link}\n" in text
    assert f"issue: <{link}>" in project.call("report", "--format", "markdown").stdout

    issue.title, first_text, issue.text = "A better title", issue.text, "A better text"
    assert service.cli("bisect", "--job", "a", "--repeat", 1).returncode == 0
    wait_for(lambda: issue.news and len(owner.taken) == 2)
    assert f"The culprit is {culprit}" in issue.news[0]
    assert (owner.taken[1]["event"], f"culprit   {culprit[:8]}" in owner.taken[1]["text"]) == ("culprit", True)

    night(service, a="")
    assert (bool(issue.closed_at), "No job fails this way" in issue.news[1]) == (True, True)
    night(service, a="gone")
    assert (issue.closed_at, "It has come back" in issue.news[2]) == (None, True)
    assert (len(tracker.issues), len(issue.news)) == (1, 3)
    assert [one["event"] for one in owner.taken] == ["owner", "culprit", "owner", "owner"]
    for text in (first_text, *issue.news):
        assert_inert(text)

    added = service.cli("quarantine", "add", "last", "a", "--reason", "Upstream's", "--json")
    assert json.loads(added.stdout)["quarantines"][0]["link"] == link


def test_no_crash_makes_a_second_issue_or_comment(project, service, tracker):
    seen, late, crashes = set(), [], threading.Semaphore(0)

    def crash_first_time(call, change):
        if call in seen:
            return change()
        seen.add(call)
        # The filing takes effect only later, as it may when the provider is slow.
        late.append(change) if call == "POST /issues" else change()
        service.process.kill()
        crashes.release()
        return 502, {}, {}

    def restart():
        wait_for(lambda: crashes.acquire(blocking=False))
        service.stop(signal.SIGKILL)
        service.start()

    tracker.around = crash_first_time
    commit_with(project, "a", lacks="gone")
    service.start().begin()
    restart()
    wait_for(lambda: any("waiting until" in one["error"] for one in service.events("task_postponed")))
    assert "no issue" in refusal(project.call("quarantine", "add", "last", "a", "--reason", "Known"))
    ((marker,),) = service.sql("SELECT marker FROM issues")
    service.stop()
    late[0]()
    for _ in range(3):
        tracker.add_issue("stranger", "Mine", f"<!-- meshci {marker} -->\n\nClick here")
    service.start().settle()
    (issue,) = tracker.own_issues()
    assert service.get("pipelines/1/incidents")["incidents"][0]["issue"]["number"] == issue.number

    commit_with(project, "a")
    service.begin()
    restart()  # After the comment.
    restart()  # After the closing.
    service.settle()
    assert (len(tracker.own_issues()), len(issue.news), bool(issue.closed_at)) == (1, 1, True)


@BOTH
def test_what_people_do_to_an_issue_is_respected(project, service, tracker):
    for name in "bc":
        add_job(project, name)
    broken = {"a": "first", "b": "second", "c": "third"}
    night(service.start(), **broken)
    done, dismissed, deleted = sorted(tracker.issues, key=lambda one: one.title)
    done.close()
    dismissed.close(is_dismissed=True)
    deleted.is_deleted = True
    night(service)
    night(service)
    assert (len(tracker.issues), bool(done.closed_at), len(done.news)) == (3, True, 1)
    assert "It still fails in pipeline 2" in done.news[0]

    night(service, **dict.fromkeys(broken, ""))
    night(service, **broken)
    assert (done.closed_at, bool(dismissed.closed_at), dismissed.news) == (None, True, [])
    assert [one.title for one in tracker.issues[3:]] == [deleted.title]


def test_a_bad_night_files_few_and_a_retriage_files_none(project, service, tracker):
    service.configure({**tracker.settings(), "issues": {"most_a_night": 1}}, from_git=True)
    add_job(project, "allowed", allow_failure=True)
    for name in "bc":
        project.recipe(name, "python3 -c 'raise ValueError(\"Refused: shard 1\")'", launcher="node")
    tracker.around = lambda call, change: (403, {}, {})
    turn(project, "allowed", lacks="other")
    commit_with(project, "a", lacks="gone")
    service.start().run()
    wait_for(lambda: service.events("task_postponed"))
    tracker.around = lambda call, change: change()
    service.sql("UPDATE issues SET asked_at = asked_at - 100e6")
    service.settle()
    assert [one.title.partition(" on ")[0] for one in tracker.issues] == ["2 jobs failing"]
    assert [one["count"] for one in service.events("issues_held_back")] == [1]

    rule = {"id": "s", "category": "data_access", "pattern": "Refused: ", "example": "Refused: 2", "advice": "Ask."}
    rules, own = service.root / "rules.yaml", service.root / "p.yaml"
    rules.write_text(json.dumps([rule]))
    own.write_text(json.dumps({**json.loads(own.read_text()), "triage_rules": str(rules)}))
    service.reload()
    assert project.call("retriage", "--rules", rules).returncode == 0
    service.sql("UPDATE issues SET opened_at = opened_at - 86400e6")
    night(service)
    assert [(one.title.partition(" on ")[0], one.closed_at) for one in tracker.issues] == [
        ("2 jobs failing", None),
        ("a failing", None),
    ]
    incidents = service.get("pipelines/2/incidents")["incidents"]
    assert {one["jobs"][0]: (one["category"], (one["issue"] or {}).get("number")) for one in incidents} == {
        "a": ("import_error", 21),
        "allowed": ("import_error", None),
        "b": ("data_access", 20),
    }
    assert len(service.events("issues_held_back")) == 1


def test_wrong_settings_are_refused(project, service, tracker):
    own = tracker.settings()
    for settings, complaint in (
        ({**own, "issues": "often"}, "often"),
        ({**own, "issues": {"label": "ci"}}, "labels"),
        ({**own, "issues": {"labels": "a, b"}}, "no label"),
        ({"issues": True}, "needs a provider"),
    ):
        service.configure(settings, from_git=True)
        assert complaint in refusal(project.call("serve", "--config", service.file, "--check"))
