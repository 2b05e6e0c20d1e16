"""The files of deploy/ that nginx, Prometheus and the service read, given to those programs."""

import http.client
import os
import re
import shutil
import socket
import ssl
import subprocess
from pathlib import Path

import pytest
from harness import PATIENCE_S, ROOT, wait_for
from server.served import AWAIT_GO, read_events

DEPLOY = ROOT / "deploy"


def server(name):
    unpacked = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "meshci/servers")
    found = shutil.which(name, path=f"{unpacked}:{os.environ['PATH']}:/usr/sbin")
    return found or pytest.skip(f"needs {name}: run scripts/unpack-servers")


def test_the_operators_configuration_loads(project, tmp_path):
    folder = shutil.copytree(DEPLOY, tmp_path / "etc")
    (folder / "secrets").mkdir()
    for name in ("github-token", "github-webhook", "hf-token", "smtp-password"):
        (folder / "secrets" / name).write_text("long enough\n")
    assert project.json("serve", "--config", folder / "service.yaml", "--check", "--offline") == {"projects": 1}
    assert not project.state.exists()


def test_prometheus_takes_its_files_and_each_alert_fires_on_its_fault(tmp_path):
    folder = shutil.copytree(DEPLOY, tmp_path / "etc")
    (folder / "meshci-token").touch()
    subprocess.run([server("promtool"), "check", "config", folder / "prometheus.yml"], check=True)
    subprocess.run([server("promtool"), "test", "rules", Path(__file__).with_name("alerts_test.yml")], check=True)


def test_the_service_has_every_metric_that_an_alert_reads(project, service):
    project.recipe("a", "true")
    project.commit()
    service.configure({"schedules": [{"cron": "@yearly"}]})
    service.start().run()
    served = set(re.findall(r"(?m)^meshci_\w+", service.call("GET", "/metrics").text))
    assert set(re.findall(r"meshci_\w+", (DEPLOY / "alerts.yml").read_text())) <= served


@pytest.fixture
def through_nginx(service, tmp_path):
    """Calls the service over TLS. nginx listens on a Unix socket, so that no port has to be free."""
    nginx, key, certificate = server("nginx"), tmp_path / "key", tmp_path / "pem"
    request = (
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=ci.example.com -addext subjectAltName=DNS:ci.example.com"
    )
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    site = (DEPLOY / "nginx.conf").read_text()
    for theirs, ours in {
        "listen 443": f"listen unix:{tmp_path}/tls",
        "/etc/ssl/ci.example.com.pem": certificate,
        "/etc/ssl/private/ci.example.com.key": key,
        "127.0.0.1:8080": f"127.0.0.1:{service.start().port}",
    }.items():
        assert theirs in site
        site = site.replace(theirs, str(ours))
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    own = "daemon off; master_process off; pid pid; error_log stderr; events {}"
    (tmp_path / "nginx.conf").write_text(f"{own} http {{ access_log off; {scratch}\n{site}}}")

    def call(method, path, token=service.token):
        connection = http.client.HTTPConnection("ci.example.com")
        with socket.socket(socket.AF_UNIX) as plain:
            plain.settimeout(PATIENCE_S)
            plain.connect(f"{tmp_path}/tls")
            context = ssl.create_default_context(cafile=certificate)
            connection.sock = context.wrap_socket(plain, server_hostname="ci.example.com")
        connection.request(method, f"/api/v1/{path}", headers={"Authorization": f"Bearer {token}"})
        return connection.getresponse()

    with subprocess.Popen([nginx, "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"]) as process:
        try:
            wait_for(lambda: (tmp_path / "pid").exists() or process.poll() is not None)
            yield call
        finally:
            process.kill()


def test_nginx_passes_on_tokens_and_a_live_log_line_by_line(project, service, through_nginx):
    project.recipe("a", f"echo first; {AWAIT_GO}", launcher="node")
    assert through_nginx("POST", "pipelines", token="wrong").status == 401
    assert through_nginx("POST", "pipelines").status == 201
    events = read_events(through_nginx("GET", "pipelines/1/jobs/a/log/live"))
    assert any(event["data"].get("text") == "first" for event in events)
    service.go()
    assert list(events)[-1]["data"]["status"] == "passed"
