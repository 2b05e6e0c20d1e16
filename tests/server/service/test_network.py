"""Renames, proxies and long messages."""

import pytest
from harness import contents, wait_for
from server.providers import GitHub, GitLab

ID = 555


def renamable(kind):
    class Renamable(kind):
        moved_to = None  # The server that its old name redirects to.
        by_id = f"/repositories/{ID}" if kind is GitHub else f"/projects/{ID}"

        def about(self, by, **more):
            key, name = ("repository", "full_name") if kind is GitHub else ("project", "path_with_namespace")
            own = {"id": ID, name: "acme/renamed" if self.moved_to else "acme/train"}
            payload = super().about(by, **more)
            return {**payload, key: {**payload[key], **own}}

        def answer(self, method, path, headers, body):
            if self.moved_to and path.startswith(self.prefix):
                if kind is GitLab and method != "GET":
                    return 405, {}, {"message": "Non GET methods are not allowed for moved projects"}
                location = self.moved_to + path.replace(self.prefix, self.by_id)
                return 301 if method == "GET" else 307, {"Location": location}, {}
            if path == self.by_id:
                return 200, {}, {"id": ID}
            return super().answer(method, path.replace(self.by_id, self.prefix), headers, body)

    return Renamable


@pytest.mark.parametrize("kind", [GitHub, GitLab])
def test_a_renamed_repository_is_followed_but_not_to_another_server(project, service, peers, kind):
    provider, elsewhere = peers(renamable(kind), service), peers()
    project.recipe("a", "true", launcher="node")
    project.commit()
    service.configure(provider.settings(), from_git=True)
    service.start()
    for moved_to in (None, provider.url):
        provider.moved_to = moved_to
        project.recipe("a", f"echo {provider.moved_to}", launcher="node")
        assert provider.push("maintainer").status == 202
        service.settle()
        assert (provider.states()[-1], provider.head in provider.own_comment()) == ("success", True)
    assert len(service.events("repository_renamed")) == 1

    provider.moved_to = elsewhere.url
    provider.push("maintainer")
    wait_for(lambda: any("leads to another server" in one["error"] for one in service.events("task_postponed")))
    assert elsewhere.taken == []


def test_a_token_for_loopback_goes_to_no_proxy(project, service, peers):
    proxy = peers()
    service.start()
    variables = {"MESHCI_TOKEN": service.token, "http_proxy": proxy.url, "all_proxy": proxy.url}
    for host in ("127.0.0.1", "LocalHost", "127.1"):
        server = f"http://{host}:{service.port}"
        assert (
            project.call("list", "--server", server, env={**variables, "no_proxy": None, "NO_PROXY": None}).returncode
            == 0
        )
    assert proxy.taken == []


def test_jobs_get_the_proxy_and_authorities_and_a_pull_request_no_password(project, service, peers, monkeypatch):
    (authorities := service.root / "site.pem").write_text("authorities\n")
    monkeypatch.setenv("https_proxy", "http://ana:hunter22@127.0.0.1:9")
    monkeypatch.setenv("HTTPS_PROXY", "ana:swordfish@127.0.0.1:9")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authorities))
    provider = peers(GitHub, service)
    command = 'echo "$https_proxy $HTTPS_PROXY"; cat "$REQUESTS_CA_BUNDLE"'
    project.recipe("a", command, launcher="node", nodes=1)
    project.commit()
    rules = {"network": True, "pass_env": ["*SAN_OPTIONS"]}
    service.configure({**provider.settings(), "pull_requests": rules}, from_git=True)
    service.start().run()
    assert project.log("a") == ["http://ana:***@127.0.0.1:9 ana:***@127.0.0.1:9", "authorities"]
    project.recipe("a", f"{command}; true", launcher="node", nodes=1)
    provider.push("maintainer")
    service.settle()
    assert project.log("a") == ["http://127.0.0.1:9 127.0.0.1:9", "authorities"]
    assert not any(word in data for data in contents(project.state).values() for word in (b"hunter22", b"swordfish"))


def test_a_long_slack_report_keeps_its_link(project, service, peers):
    slack, hook = peers(), peers()
    for number in range(60):
        project.recipe(f"{number}{'&' * 200}", "true", nodes=0, recipe_owner="moe")
    project.recipe("fit", "true", launcher="node", nodes=1)
    project.commit()
    owners = {"moe": [{"slack": slack.url}, {"webhook": hook.url}]}
    service.configure({"notify": {"owners": owners}}, url="https://ci.example.com")
    service.start().run()
    service.settle()
    text, whole = slack.taken[0]["text"], hook.taken[0]["text"]
    assert len(text) <= 12_003 < len(whole.replace("&", "&amp;"))
    assert text.endswith("...\nhttps://ci.example.com/#/morning/1?owner=moe\n")
