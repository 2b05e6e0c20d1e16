"""From a schedule to a delivered report."""

import signal
import socket

import pytest
from harness import refusal, wait_for
from server.mail_server import mail_server
from server.served import AWAIT_GO
from training import add_job, commit_with

NEVER_SOON = {"cron": "0 0 29 2 *", "timezone": "Europe/Berlin"}
YEARS_US = 13 * 366 * 86_400_000_000
HOSTILE = "<!channel> @here \\r\\nBcc: spy@example.com\\r\\n.\\r\\n"


def miss_some(service, how=signal.SIGTERM):
    """It comes back as if it had been down since before several of the schedule's times."""
    wait_for(lambda: service.sql("SELECT 1 FROM schedules"))
    service.stop(how)
    service.sql(f"UPDATE schedules SET since = since - {YEARS_US}")
    service.start()
    wait_for(lambda: service.sql(f"SELECT 1 FROM schedules WHERE since > unixepoch() * 1e6 - {YEARS_US / 2}"))


@pytest.fixture
def mailbox():
    with mail_server() as kept:
        kept.settings["tls"] = False
        yield kept


def test_the_latest_missed_night_fires_once_and_its_report_reaches_the_team(project, service, peers, mailbox):
    slack, hook = peers(), peers()
    project.write("fail.py", f'raise ValueError("{HOSTILE}")')
    project.recipe("a", "python3 fail.py", recipe_owner="x\r\nBcc: spy@example.com", launcher="node")
    commit = project.commit()
    team = [{"slack": slack.url}, {"webhook": hook.url}, {"email": "team@example.com"}]
    owners = {"x\r\nBcc: spy@example.com": [{"email": "owner@example.com"}]}
    settings = {"schedules": [NEVER_SOON], "notify": {"team": team, "owners": owners}}
    service.configure(settings, from_git=True, smtp=mailbox.settings)
    service.start()
    # The second time it has fired and forgotten so, as after a crash between the two.
    for _ in range(2):
        miss_some(service, signal.SIGKILL)
        service.settle()
    (night,) = service.get("pipelines")["pipelines"]
    assert (night["commit"], night["branch"], night["trigger"]["kind"]) == (commit, "main", "schedule")

    (plain,) = hook.taken
    assert (plain["event"], plain["report"]["new"][0]["jobs"]) == ("morning_report", ["a"])
    (message,) = slack.taken
    assert "&lt;!channel&gt;" in message["text"]
    assert not any(mention in message["text"] for mention in ("<!", "@here"))
    assert sorted(to for to, _ in mailbox) == [["owner@example.com"], ["team@example.com"]]
    for _, mail in mailbox:
        assert (mail["Bcc"], mail["Subject"].startswith("p nightly on main: ")) == (None, True)
        assert "<!channel> @here" in mail.get_content()


def test_a_scope_has_its_own_schedule_and_one_can_skip_a_commit_that_it_has_run(project, service):
    project.recipe("a", "true")
    project.set_scope(schedule="61 2 * * *")
    assert "meshci.yaml:" in refusal(project.call("serve", "--check"))
    project.set_scope(schedule="0 2 * * *", timezone="Asia/Tokyo")
    project.commit()
    service.start(project.tree)
    assert "T17:00:00" in service.get("projects")["projects"][0]["schedules"][0]["next"]
    service.stop()

    project.set_scope(schedule=None)
    for count, cron in ((1, "0 0 29 2 *"), (1, "1 0 29 2 *"), (2, "2 0 29 2 *")):
        if count == 2 or cron.startswith("0"):
            project.commit()
        service.configure({"schedules": [{"cron": cron, "skip_unchanged": True}]})
        service.start()
        wait_for(lambda cron=cron: service.sql(f"SELECT 1 FROM schedules WHERE instr(key, '{cron}')"))
        miss_some(service)
        service.settle()
        assert len(service.get("pipelines")["pipelines"]) == count
        service.stop()


def test_a_night_that_cannot_start_is_reported(project, service, peers):
    hook = peers()
    project.recipe("a", "true")
    project.commit()
    service.configure({"schedules": [{**NEVER_SOON, "branch": "gone"}], "notify": {"team": [{"webhook": hook.url}]}})
    miss_some(service.start())
    service.settle()
    assert [(one["event"], "no commit 'gone'" in one["text"]) for one in hook.taken] == [("schedule_failed", True)]


def test_an_owner_hears_once_of_an_incident_and_once_of_its_fix_whoever_else_is_down(project, service, peers):
    first, second = peers(), peers()
    first.refusals = [(500, {}), (429, {"Retry-After": 1})]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        down = {"webhook": f"http://127.0.0.1:{silent.getsockname()[1]}/secret-path"}
        owners = {"a-team": [down, {"webhook": first.url}], "b-team": [down, {"webhook": second.url}]}
        add_job(project, "a")
        add_job(project, "b")
        service.configure({"notify": {"owners": owners}}, url="https://ci.example.com")
        service.start()
        for a, b in (("", ""), ("gone", ""), ("gone", "gone"), ("gone", "gone"), ("", "gone"), ("", ""), ("", "")):
            commit_with(project, "a", lacks=a)
            commit_with(project, "b", lacks=b)
            service.run()
        wait_for(lambda: len(service.get("outbox")["tasks"]) == 4 and len(first.taken + second.taken) >= 4)
    for peer, name, nights in ((first, "a", [2, 5]), (second, "b", [3, 6])):
        assert [one["subject"].split(": ")[1] for one in peer.taken] == [
            f"1 new for {name}-team",
            f"1 fixed for {name}-team",
        ]
        assert [one["report"]["pipeline"] for one in peer.taken] == nights
        assert peer.taken[0]["text"].endswith(f"\nhttps://ci.example.com/#/morning/{nights[0]}?owner={name}-team\n")
    assert "secret-path" not in service.log.read_text() + str(service.sql("SELECT * FROM outbox"))


def test_an_owners_last_notice_is_true_of_their_jobs_on_the_projects_branch(project, service, peers):
    hook = peers()
    add_job(project, "a")
    add_job(project, "b")
    commit_with(project, "b", lacks="gone")
    service.configure({"notify": {"owners": {"a-team": [{"webhook": hook.url}]}}})
    service.start()
    for lacks in ("gone", "", "gone"):
        commit_with(project, "a", lacks=lacks)
        service.run()
    service.run(branch="experiment")
    commit_with(project, "b")
    commit_with(project, "a")
    project.run()
    for nodes in (1, 0, 0, 1):
        add_job(project, "a", nodes=nodes)
        project.commit()
        service.run()
    service.settle()
    assert [one["subject"].split()[-3] for one in hook.taken] == ["new", "fixed", "new", "fixed", "blocked", "fixed"]


def test_a_slow_pipeline_does_not_call_fixed_what_a_later_one_found(project, service, peers):
    hook = peers()
    add_job(project, "a")
    project.recipe("slow", AWAIT_GO, launcher="node")
    project.commit()
    service.configure({"notify": {"owners": {"a-team": [{"webhook": hook.url}]}}})
    slow = service.start().begin(jobs=["slow"])
    project.await_marks(1)
    commit_with(project, "a", lacks="gone")
    service.run(jobs=["a"])
    wait_for(lambda: hook.taken)
    service.go()
    service.ended(slow)
    commit_with(project, "a", lacks="other")
    service.run(jobs=["a"], ref=project.git("rev-parse", "HEAD"))
    service.settle()
    assert [one["subject"].split()[-3] for one in hook.taken] == ["new"]


def subjects(hook):
    return [one["subject"].split(": ")[1].removesuffix(" for a-team") for one in hook.taken]


@pytest.fixture
def hook(project, service, peers):
    """It takes the notices of the owner of job a."""
    made = peers()
    add_job(project, "a")
    project.commit()
    service.configure({"notify": {"owners": {"a-team": [{"webhook": made.url}]}}})
    return made


@pytest.mark.parametrize(
    ("slow", "later", "told"),
    [("gone", "", ["1 new", "1 fixed"]), ("other", "", ["1 new", "1 fixed"]), ("", "gone", ["1 new"])],
)
def test_a_slow_pipeline_announces_nothing_that_a_later_one_has_undone(project, service, hook, slow, later, told):
    project.recipe("slow", AWAIT_GO, launcher="node")
    commit_with(project, "a", lacks="gone")
    service.start().run(jobs=["a"])
    service.settle()
    commit_with(project, "a", lacks=slow)
    overtaken = service.begin()
    project.await_marks(1)
    commit_with(project, "a", lacks=later)
    service.run(jobs=["a"])
    wait_for(lambda: len(hook.taken) == len(told))
    service.go()
    service.ended(overtaken)
    service.settle()
    assert subjects(hook) == told


def test_a_retry_of_an_old_night_tells_nobody_that_a_live_incident_is_over(project, service, hook):
    service.start()
    for lacks in ('$([ -e "$MARKS/luck" ] || echo passing)', "gone"):
        commit_with(project, "a", lacks=lacks)
        service.run()
        service.settle()
    (project.marks / "luck").touch()
    assert service.ended(service.call("POST", "pipelines/1/retry", {}).json["id"])["status"] == "passed"
    service.settle()
    service.run()
    service.settle()
    assert subjects(hook) == ["1 new", "1 new"]
    assert [one["status"] for one in service.get("pipelines/newest/incidents")["incidents"]] == ["ongoing"] * 2


def test_a_job_that_did_not_run_is_not_called_fixed(project, service, hook):
    add_job(project, "other")
    commit_with(project, "a", lacks="gone")
    service.start().run()
    service.settle()
    for ci in ({"cluster_tag": "h10O"}, {"known_issue_id": "AM-1"}, None):
        add_job(project, "a", **ci) if ci else (project.tree / "recipes/a.yaml").unlink()
        project.commit()
        service.run()
        service.settle()
    assert subjects(hook) == ["1 new", "1 blocked", "1 removed"]


def test_an_owner_hears_once_of_the_culprit_of_a_regression_whoever_bisects_it(project, service, hook):
    service.start()
    commits = []
    for mem in (50, 50, 50, 50, 50, 60, 60, 60):
        commits.append(commit_with(project, "a", mem=mem))
        service.run()
    service.settle()
    assert "1 regressed" in subjects(hook)
    for end in (4, 3):
        words = ("--job", "a", "--metric", "peak_mem_gib", "--repeat", 1, "--good", commits[end], "--bad", commits[5])
        assert project.call("bisect", *words).returncode == 0
    wait_for(lambda: len(service.sql("SELECT 1 FROM outbox WHERE kind = 'culprit' AND closed")) == 2)
    service.settle()
    (notice,) = (one for one in hook.taken if one["event"] == "culprit")
    assert notice["report"]["regressed"][0]["culprit"]["candidate"] == commits[5]
