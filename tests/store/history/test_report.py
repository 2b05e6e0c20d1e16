"""The morning report."""

import json
from xml.etree import ElementTree as ET

from markdown_it import MarkdownIt
from training import EVERY_THIRD, add_job, commit_with, turn

SECTIONS = ("new", "still_failing", "fixed", "suspect", "regressed", "ready_to_enable")
MARKUP = "<b>x</b> **y** [z](https://example.com) `q` | ]]> & @all"


def jobs_in(entries):
    return sorted(job for entry in entries for job in entry.get("jobs", [entry.get("job")]))


def test_thirty_nights(project):
    project.configure(gpu_memory_gib=80)
    project.set_scope(bisect={"gpu_hours": 10})
    for name in ("steady", "grows", "breaks", "flaky", "known"):
        add_job(project, name)
    turn(project, "grows", mem=63)
    turn(project, "known", lacks="upstream")
    story = {
        4: ("flaky", {"lacks": EVERY_THIRD}),
        10: ("grows", {"mem": 64.5}),  # Too little to fail it.
        15: ("breaks", {"lacks": "gone"}),
        18: ("breaks", {}),
        22: ("known", {}),
    }
    causes, heads, reports = {}, {}, {}
    for night in range(1, 31):
        project.commit("Before")
        if night in story:
            causes[night] = commit_with(project, story[night][0], **story[night][1])
        heads[night] = project.commit("After")
        project.run()
        reports[night] = project.json("report")
        if night == 1:
            project.call("quarantine", "add", "last", "known", "--reason", "Upstream's", "--link", "AM-1", "--days", 60)

    def nights(section, job):
        return [night for night, report in reports.items() if job in jobs_in(report[section])]

    def entry(night, section, job):
        (found,) = (one for one in reports[night][section] if job in jobs_in([one]))
        return found

    def story_of(job):
        return {section: found for section in SECTIONS if (found := nights(section, job))}

    assert story_of("steady") == {}

    assert story_of("grows") == {"suspect": [10, 11], "regressed": [12]}
    change = entry(12, "regressed", "grows")
    assert (change["metric"], change["before"], change["after"]) == ("peak_mem_gib", 63, 64.5)
    assert (change["from"]["commit"], change["to"]["commit"]) == (heads[9], heads[10])
    assert nights("low_headroom", "grows") == list(range(10, 31))
    assert f"rose 1.5 GiB in {heads[9][:8]}..{heads[10][:8]}" in entry(30, "low_headroom", "grows")["messages"][0]
    ends = ("--good", heads[9], "--bad", heads[10])
    assert project.json("bisect", "--job", "grows", "--metric", "peak_mem_gib", *ends)["culprit"] == causes[10]
    assert [one["culprit"]["candidate"] for one in project.json("regressions")["changes"]] == [causes[10]]

    assert story_of("breaks") == {"new": [15], "still_failing": [16, 17], "fixed": [18]}
    assert entry(15, "new", "breaks")["culprit"]["candidate"] == causes[15]
    assert entry(18, "fixed", "breaks")["fixed"]["commit"] == heads[18]
    assert {"owner": "breaks-team", "new": ["breaks"]} in reports[15]["owners"]

    # Its first failure is bisected, which runs that commit again and sees it pass.
    assert nights("flaky", "flaky") == list(range(6, 31))
    assert jobs_in(reports[30]["flaky"]) == ["flaky"]
    assert 0.25 < entry(30, "flaky", "flaky")["rate"] < 0.4
    assert nights("fixed", "flaky") == []

    assert story_of("known") == {
        "new": [1],
        "still_failing": list(range(2, 22)),
        "fixed": [22],
        "ready_to_enable": list(range(24, 31)),
    }
    assert entry(22, "fixed", "known")["fixed"]["commit"] == heads[22]
    green = [night for night, report in reports.items() if report["status"] == "passed"]
    assert green == [night for night in range(2, 31) if night not in {15, 16, 17, *nights("new", "flaky")}]
    assert 0 < reports[15]["gpu_hours"]["lost"] < reports[15]["gpu_hours"]["used"]
    ended = [one for one in project.json("incidents", "--all")["incidents"] if one["jobs"] != ["flaky"]]
    assert [(one["jobs"], one["failures"]) for one in ended] == [(["known"], 21), (["breaks"], 3)]
    assert project.json("report", reports[15]["pipeline"])["new"] == reports[15]["new"]


def test_a_run_by_hand_neither_replaces_the_night_nor_takes_its_news(project):
    for name in "ab":
        add_job(project, name)
    project.commit()
    project.run()
    turn(project, "a", lacks="gone")
    commit_with(project, "b", lacks="gone")
    project.run("--job", "a")
    assert project.json("report")["pipeline"] == 1
    project.run()
    assert jobs_in(project.json("report")["new"]) == ["a", "b"]

    commit_with(project, "b")
    project.run()
    assert project.json("report")["owners"] == [
        {"owner": "a-team", "still_failing": ["a"]},
        {"owner": "b-team", "fixed": ["b"]},
    ]
    commit_with(project, "a")
    project.run("--job", "a")
    project.run()
    assert "a" in jobs_in(project.json("report")["fixed"])

    turn(project, "a", lacks="uncommitted")
    project.run()
    project.run("--job", "b", "--branch", "mine")
    assert project.json("report")["status"] == "failed"


def test_users_text_stays_text(project):
    project.write("fail.py", f"raise ValueError({MARKUP!r} + '\\x1b[31m\\x07\\x9b\\u202e\\uffff')")
    project.recipe("a_*b*", "python3 fail.py", recipe_owner=MARKUP)
    project.run()

    text = project.call("report").stdout
    assert MARKUP in text
    assert not {"\x1b", "\x07", "\x9b", "\u202e"} & set(text)

    tokens = MarkdownIt("commonmark").enable("table").parse(project.call("report", "--format", "markdown").stdout)
    pieces = [piece for token in tokens for piece in token.children or []]
    assert {piece.type for piece in pieces} == {"text", "code_inline"}
    assert "html_block" not in {token.type for token in tokens}
    shown = [piece.content for piece in pieces]
    assert not any("@all" in piece for piece in shown)
    assert MARKUP in [piece.replace("\u2060", "") for piece in shown]  # The owner's cell is whole.

    (case,) = ET.fromstring(project.call("report", "--format", "junit").stdout).iter("testcase")
    assert case.get("name") == "a_*b*"
    assert MARKUP in case.find("failure").get("message")


def test_junit_counts_as_the_pipeline_does_and_an_owner_sees_only_their_own(project):
    project.recipe("passes", "true")
    project.recipe("fails", "exit 3", recipe_owner="ana")
    project.recipe("allowed", "exit 4", allow_failure=True, recipe_owner="bo")
    project.recipe("blocked", "true", nodes=0, recipe_owner="bo")
    project.run()
    suites = ET.fromstring(project.call("report", "--format", "junit").stdout)
    assert [suites.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]
    assert {case.get("name"): [part.tag for part in case][:1] for case in suites.iter("testcase")} == {
        "passes": [],
        "fails": ["failure"],
        "allowed": ["skipped"],
        "blocked": ["error"],
    }
    assert "belongs to 'bob'" in project.call("report", "--owner", "bob").stderr
    report = project.json("report", "--owner", "bo")
    assert (jobs_in(report["new"]), jobs_in(report["blocked"])) == (["allowed"], ["blocked"])


def test_an_owners_count_of_earlier_regressions_is_their_own(project):
    for name in "ab":
        add_job(project, name)
    for mem in [50] * 8 + [60] * 6:
        commit_with(project, "a", mem=mem)
        project.run()
    assert [project.json("report", "--owner", f"{name}-team")["earlier_regressions"] for name in "ab"] == [1, 0]


def test_incidents_follow_a_retriage_of_earlier_nights(project):
    project.recipe("a", "echo 'Refused: shard 1'; exit 1")
    for _ in range(3):
        project.commit()
        project.run()
    rule = {"id": "s", "category": "data_access", "pattern": "Refused: ", "example": "Refused: 2", "advice": "Ask."}
    project.write("rules.yaml", json.dumps([rule]))
    assert project.call("retriage", "--rules", "rules.yaml").returncode == 0
    (incident,) = project.json("report")["still_failing"]
    assert (incident["category"], incident["first"]["pipeline"], incident["failures"]) == ("data_access", 1, 3)


def test_a_pipeline_that_ends_after_a_later_one_still_counts(project):
    first_waits = 'mkdir "$MARKS/first" 2>&- && until [ -e "$MARKS/go" ]; do sleep 0.1; done'
    project.recipe("a", f"{first_waits}; exit 1", launcher="node")
    project.commit()
    slow = project.start("run")
    project.await_marks(1)
    project.run()
    (project.marks / "go").touch()
    project.finish(slow)
    assert [(one["first"]["pipeline"], one["failures"]) for one in project.json("run")["incidents"]] == [(1, 3)]


def test_what_changed_always_says_whether_the_code_did(project):
    def changed():
        project.run()
        return next(line for line in project.call("show", "last").stdout.splitlines() if "changed " in line)

    add_job(project, "a", env_vars={"SETTING": 1})
    project.commit()
    project.run()
    add_job(project, "a", env_vars={"SETTING": 2})
    turn(project, "a", lacks="gone")
    assert ": uncommitted changes, SETTING 1 → 2" in changed()
    project.commit()
    assert ": new commits, SETTING 1 → 2" in changed()
