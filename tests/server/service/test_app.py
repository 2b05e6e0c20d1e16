"""A GitHub App: its tokens, its check runs, and their Re-run button."""

import pytest
from harness import refusal
from markdown_it import MarkdownIt
from server.providers.git_host import GitHost
from server.providers.github_app import GitHubApp, openssl

HOSTILE = "@maintainer #1 [x](http://example.com) <img src=x> `"


@pytest.fixture
def app(project, service, peers):
    made = peers(GitHubApp, service)
    project.recipe("a", "true", launcher="node", nodes=1)
    project.recipe("untouched", "true", launcher="node", nodes=1, misspelt=1)
    project.commit()
    made.host = peers(GitHost, service.root / "host", made.tokens)
    service.configure({**made.settings(), "git": made.host.add("acme/train.git", project.tree)}, from_git=True)
    return made


def line_of(project, path, text):
    return next(n for n, line in enumerate((project.tree / path).read_text().splitlines(), 1) if text in line)


def test_a_check_run_has_the_plans_problems_on_their_lines_once(project, service, app):
    service.start()
    project.write("code.py", f"raise KeyError({HOSTILE!r})")
    project.recipe("a", "python3 code.py", launcher="node", nodes=1, **{f"key{n:03}": 1 for n in range(60)})
    project.recipe("unfit", "true", nodes=0)
    app.loses_a_reply = True
    app.push("maintainer")
    service.settle()
    (run,) = app.runs
    assert (run["name"], run["head_sha"], run["conclusion"]) == ("meshci", app.head, "failure")
    assert run["history"][0] == "in_progress"
    places = [(one["annotation_level"], one["path"], one["start_line"]) for one in run["annotations"]]
    first = line_of(project, "recipes/a.yaml", "key000")
    unfit = ("failure", "recipes/unfit.yaml", line_of(project, "recipes/unfit.yaml", "nodes"))
    assert places == [unfit, *(("warning", "recipes/a.yaml", first + n) for n in range(60))]

    parts = [part for block in MarkdownIt().parse(run["output"]["summary"]) for part in block.children or []]
    assert {part.type for part in parts if "maintainer" in part.content} == {"code_inline"}
    assert not {"link_open", "html_inline"} & {part.type for part in parts}
    assert "New in this change" in app.own_comment()
    assert (app.made, set(app.host.logins)) == (1, {"x-access-token:ghs_installation1"})


def test_rerun_is_for_trusted_users_and_tokens_are_renewed(project, service, app):
    service.start()
    project.recipe("a", '[ -e "$MARKS/luck" ]', launcher="node", nodes=1)
    app.push("maintainer")
    service.settle()
    app.rerun("stranger")
    service.settle()
    assert [run["conclusion"] for run in app.runs] == ["failure"]

    app.tokens.clear()  # They are revoked, and the next ones are near their end.
    app.token_life_s = 60
    app.rerun("maintainer")
    service.settle()
    assert ([run["conclusion"] for run in app.runs], app.made > 2) == (["failure", "failure"], True)

    app.token_life_s = 3600
    (project.marks / "luck").touch()
    app.rerun_all("maintainer")
    service.settle()
    assert [run["conclusion"] for run in app.runs] == ["failure", "failure", "success"]
    assert "No new failure" in app.own_comment()


def test_check_says_what_is_wrong_with_an_app(project, service, app):
    def faults():
        return project.json("serve", "--config", service.file, "--check").get("faults", [])

    assert faults() == []
    app.permissions = {"checks": "read", "pull_requests": "write"}
    assert faults() == [f"project p: the App lacks {one}" for one in ("Checks: write", "Contents: read")]
    app.is_installed = False
    assert faults()[0] == "project p: App 4321 is not installed on acme/train"
    app.key = service.root / "another.pem"
    assert "logging in as App 4321: 401" in faults()[0]
    assert openssl("genrsa", "-aes128", "-passout", "pass:passphrase", "-out", service.root / "app.pem", "1024")
    said = refusal(project.call("serve", "--config", service.file, "--check"))
    assert ("service.yaml:" in said, "no RSA private key without a passphrase" in said) == (True, True)
