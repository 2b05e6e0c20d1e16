"""A private repository with submodules and LFS files, over HTTPS. Nothing of the account's own can reach it."""

import base64
import json
from pathlib import Path

import pytest
from harness import by_name, contents, wait_for
from server.providers import GitHub
from server.providers.git_host import LFS_ATTRIBUTES, GitHost, Library, need_lfs, pin, pointer_to
from server.providers.provider import TOKEN
from server.tls import Authority

READ_ALL = "cat lib/name lib/deep/name weights.bin lib/small.bin data/name"


def command_lines():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            yield path.read_bytes()
        except OSError:
            continue


class Site:
    def __init__(self, project, service, peers):
        self.project, self.service, self.authority = project, service, Authority(service.root)
        self.provider = self.authority.secure(peers(GitHub, service))
        self.host = self.authority.secure(peers(GitHost, service.root / "host", [TOKEN]))
        self.other = self.authority.secure(peers(GitHost, service.root / "other"))
        self.url = self.host.add("acme/train.git", project.tree)
        self.shown_token = []
        self.host.on_login = lambda: self.shown_token.extend(one for one in command_lines() if TOKEN.encode() in one)
        project.recipe("a", "true", launcher="node", nodes=1)
        project.commit()

    def library(self, name, files=None, pins=None):
        library = Library(self.project, name)
        return self.host.add(f"acme/{name}.git", library.tree), library.commit(
            {"name": f"{name}\n", **(files or {})}, pins
        )

    def serve(self, rules=None, **more):
        self.project.commit()
        settings = {**self.provider.settings(), "git": self.url, **more}
        settings["pull_requests"] = {"pass_env": ["*SAN_OPTIONS"], **(rules or {})}
        self.service.configure(settings, from_git=True, ca_file="ca.pem")
        self.service.reload() if self.service.process else self.service.start()

    def push(self, command):
        """The state that a pull request ends in, if its job runs this."""
        self.project.recipe("a", command, launcher="node", nodes=1)
        self.provider.push("maintainer")
        self.service.settle()
        return self.provider.states()[-1]

    def log(self):
        return self.project.log("a")

    def assert_that_the_token_went_nowhere_else(self):
        assert (self.other.logins, self.shown_token) == ([], [])
        files = {
            **contents(self.project.state),
            **contents(self.service.root / "home"),
            "log": self.service.log.read_bytes(),
        }
        forms = (TOKEN.encode(), base64.b64encode(f"x-access-token:{TOKEN}".encode()))
        assert [name for name, data in files.items() if any(form in data for form in forms)] == []


@pytest.fixture
def site(project, service, peers, monkeypatch):
    need_lfs()
    (service.root / "home").mkdir()
    (service.root / "home/.gitconfig").write_text("[credential]\nhelper = store\n")  # It would write the token down.
    monkeypatch.setenv("HOME", str(service.root / "home"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return Site(project, service, peers)


def test_a_night_and_a_pull_request_get_submodules_lfs_files_and_links(project, service, site):
    site.host.storage = site.other
    _, deep = site.library("deep")
    files = {".gitattributes": LFS_ATTRIBUTES, "small.bin": site.other.store("small\n")}
    _, lib = site.library("lib", files, {"deep": ("git@127.0.0.1:acme/deep.git", deep)})
    pin(project, {"lib": ("../lib.git", lib), "unwanted": ("../gone.git", lib)})
    project.write(".gitattributes", LFS_ATTRIBUTES)
    project.write("weights.bin", site.other.store("weights\n"))
    project.write("huge.bin", pointer_to("It is on no server"))
    project.write(
        "meshci.yaml", json.dumps({**json.loads((project.tree / "meshci.yaml").read_text()), "link": ["data"]})
    )
    (service.root / "shared").mkdir()
    (service.root / "shared/name").write_text("data\n")
    (service.root / "data").symlink_to("shared")
    project.recipe("a", f"{READ_ALL}; env >$MESHCI_OUTPUT_DIR/env", launcher="node", nodes=1)
    site.serve(skip_fetch=["unwanted", "huge.*"])
    assert service.run()["a"]["status"] == "passed"
    assert site.log() == ["lib", "deep", "weights", "small", "data"]

    project.write("weights.bin", site.other.store("new weights\n"))
    project.write(".lfsconfig", f"[lfs]\nurl = {site.other.url}/acme/train.git/info/lfs\n")
    assert site.push(f"{READ_ALL}; grep -c url .lfsconfig; ! touch data/name 2>/dev/null") == "success"
    assert site.log() == ["lib", "deep", "new weights", "small", "data", "1"]
    assert {Path(path).parts[1] for path in site.other.paths} == {"objects"}
    assert set(site.host.logins) == {f"x-access-token:{TOKEN}"}
    site.assert_that_the_token_went_nowhere_else()


def test_a_pull_request_does_not_choose_what_the_credentials_fetch(project, service, site):
    secret, public = site.library("secret"), site.library("public")
    lib = Library(project, "lib")
    url = site.host.add("acme/lib.git", lib.tree)
    pin(project, {"lib": (url, lib.commit({"name": "lib\n"}))})
    site.host.public.add("acme/public.git")
    site.serve()
    refusals = {
        "not public": {"new": secret},
        "its base branch does not use": {"new": (f"{site.other.url}/acme/secret.git", secret[1])},
        f"is at {service.root / 'secret'}": {"new": (str(service.root / "secret"), secret[1])},
        "submodule lib/inner": {"new": public, "lib": (url, lib.commit({}, {"inner": secret}))},
    }
    for says, pins in refusals.items():
        pin(project, pins)
        assert (site.push("true"), says in site.provider.own_comment()) == ("failure", True), (
            site.provider.own_comment()
        )
    assert (site.other.paths, service.get("pipelines")["pipelines"]) == ([], [])

    project.git("switch", "main")
    site.serve({"fetch_from": [secret[0]]})
    pin(project, refusals["submodule lib/inner"])
    assert (site.push("cat new/name lib/inner/name"), site.log()) == ("success", ["public", "secret"])

    # What has been fetched is not there for the next one who names it.
    project.git("switch", "main")
    site.serve()
    pin(project, {"new": secret})
    assert site.push("true") == "failure"
    site.assert_that_the_token_went_nowhere_else()


def test_a_fetch_that_fails_is_answered_and_a_redirect_takes_no_token_along(project, service, site):
    site.serve()
    site.host.moved["acme/train.git"] = f"{site.other.url}/acme/train.git"
    project.write(".gitattributes", LFS_ATTRIBUTES)
    project.write("weights.bin", pointer_to("weights\n"))
    project.recipe("a", "cat weights.bin", launcher="node", nodes=1)
    site.provider.push("maintainer")
    wait_for(lambda: site.provider.states() and site.provider.comments)
    assert (site.provider.states(), "git fetch failed" in site.provider.own_comment()) == (["pending"], True)
    assert site.other.paths

    # The repository is back, under another name. git-lfs would offer a token that is refused again and again.
    site.host.refuses_lfs = True
    site.host.moved["acme/train.git"] = site.host.add("acme/renamed.git", project.tree)
    wait_for(lambda: any("Git LFS" in one["error"] for one in service.events("task_postponed")))
    service.sql("UPDATE outbox SET failures = 20, due_at = 0 WHERE NOT closed")
    wait_for(lambda: site.provider.states()[-1] == "failure" and "Git LFS" in site.provider.own_comment())

    site.host.refuses_lfs = False
    site.host.store("weights\n")
    site.provider.comment("maintainer", f"/ok to test {site.provider.head}")
    service.settle()
    assert (site.provider.states()[-1], by_name(service.get("pipelines/1"))["a"]["status"]) == ("success", "passed")
    site.assert_that_the_token_went_nowhere_else()
