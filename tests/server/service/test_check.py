"""`serve --check` tries each credential, changes nothing, and names what is missing."""

import re

import pytest
from server.mail_server import PASSWORD, mail_server
from server.providers import GitHub, GitLab
from server.providers.git_host import GitHost
from server.providers.provider import TOKEN
from server.served import Peer
from server.tls import Authority


class LimitedGitHub(GitHub):
    """GitHub checks a token's permission before what it is asked to write."""

    forbidden = ()

    def answer(self, method, path, headers, body):
        if "matching-refs" in path and "contents" in self.forbidden:
            return 403, {}, {}
        if method != "POST":
            return super().answer(method, path, headers, body)
        assert path.endswith("0" * 40) or body.get("title") == "" or " " in body["head"], "this would have been written"
        return 403 if path.split("/")[4] in self.forbidden else 422, {}, {}


class LimitedGitLab(GitLab):
    scopes, level = ("read_repository", "api"), 30

    def documents(self):
        own = {"GET /personal_access_tokens/self": {"scopes": list(self.scopes)}}
        return {**super().documents(), **own, "GET /members/all/1": {"access_level": self.level, "state": "active"}}


class Slack(Peer):
    def answer(self, method, path, headers, body):
        return 404 if path != "/alive" else 200 if body["text"] else 400, {}, {}


def faults(project, service, *words):
    done = project.call("serve", "--config", service.file, "--check", *words)
    said = re.findall(r"^meshci: error: (.*)", done.stderr, re.MULTILINE)
    assert (done.returncode, "is sound" in done.stdout) == (int(bool(said)), not said), done.stderr
    return said


def test_a_github_token(project, service, peers):
    github, host = peers(LimitedGitHub, service), peers(GitHost, service.root / "host", [TOKEN])
    project.commit()
    settings = {**github.settings(), "git": host.add("acme/train.git", project.tree)}
    service.configure({**settings, "issues": True}, from_git=True)
    assert faults(project, service) == []
    github.forbidden, host.passwords = ("contents", "statuses", "pulls", "issues"), []
    *lacks, unread = faults(project, service)
    names = ["Contents: read", "Commit statuses: write", "Pull requests: write", "Issues: write, on acme/train"]
    assert lacks == [f"project p: the token lacks {name}" for name in names]
    assert unread.startswith(f"project p: git cannot read {host.url}/acme/train.git")
    service.secret("token", "another token")
    assert "401" in faults(project, service)[0]
    assert faults(project, service, "--offline") == []


def test_a_gitlab_token(project, service, peers):
    gitlab = peers(LimitedGitLab, service)
    project.commit()
    service.configure(gitlab.settings(), from_git=True)
    assert faults(project, service) == []
    gitlab.level = 20
    assert faults(project, service) == ["project p: the token lacks the role Developer in acme/train"]
    gitlab.scopes = ("read_api",)
    assert faults(project, service) == ["project p: the token lacks the scope api"]


@pytest.fixture
def mail(service):
    authority = Authority(service.root)
    with mail_server(authority) as mailbox:
        yield authority, {**mailbox.settings, "user": "ci", "password_file": "mail"}


def test_mail_and_slack_on_servers_of_ones_own(project, service, peers, mail):
    authority, smtp = mail
    slack = authority.secure(peers(Slack))
    service.secret("mail", PASSWORD)
    notify = {"team": [{"slack": f"{slack.url}/alive"}]}
    service.configure({"notify": notify}, smtp=smtp)
    assert ["certificate" in fault for fault in faults(project, service)] == [True, True]
    service.configure({"notify": notify}, smtp=smtp, ca_file="ca.pem")
    assert faults(project, service) == []

    service.secret("mail", "wrong-password")
    notify["owners"] = {"moe": [{"slack": f"{slack.url}/revoked"}]}
    service.configure({"notify": notify}, smtp=smtp, ca_file="ca.pem")
    of_mail, of_slack = faults(project, service)
    assert of_mail.startswith("the mail server fails: 535")
    assert (of_slack.startswith("project p: the Slack webhook of moe fails: 404"), "revoked" in of_slack) == (
        True,
        False,
    )
    service.configure(ca_file="ca.key")
    assert "holds no certificate" in project.call("serve", "--config", service.file, "--check").stderr
