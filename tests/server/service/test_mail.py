"""Notices by mail, to a server that wants TLS and a password."""

import pytest
from harness import wait_for
from server.mail_server import PASSWORD, mail_server
from server.tls import Authority

pytestmark = pytest.mark.filterwarnings("ignore:Requiring AUTH", "ignore:Session.login_data")


def send_one(service, mailbox, to=("ana@example.com",), **more):
    """Starts it, and has a notice made for each address."""
    service.project.recipe("a", "exit 1", recipe_owner="ana", launcher="node")
    service.project.commit()
    configure(service, mailbox, to, **more)
    service.start().run()


def configure(service, mailbox, to=("ana@example.com",), password=PASSWORD, **more):
    smtp = {**mailbox.settings, "user": "ci", "password_file": service.secret("mail", password)}
    service.configure({"notify": {"owners": {"ana": [{"email": one} for one in to]}}}, smtp=smtp, **more)


def await_error(service, words):
    wait_for(lambda: any(words in one["error"] for one in service.events("task_postponed")))


@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_a_notice_waits_for_a_trusted_certificate_and_the_right_password(service, scheme):
    authority = Authority(service.root)
    with mail_server(authority, scheme) as mailbox:
        send_one(service, mailbox)
        await_error(service, "certificate")
        assert mailbox.passwords == []

        configure(service, mailbox, password="wrong-password", ca_file=str(authority.file))
        service.reload()
        await_error(service, "535")

        configure(service, mailbox, ca_file=str(authority.file))
        service.reload()
        service.sql("UPDATE outbox SET due_at = 0")
        service.settle()
    ((to, mail),) = mailbox
    assert (to, mail["Subject"]) == (["ana@example.com"], "p nightly on main: 1 new for ana")
    assert "New (1)" in mail.get_content()
    assert PASSWORD not in service.log.read_text()


def test_the_password_is_not_sent_to_a_server_that_offers_no_tls(service):
    with mail_server() as mailbox:
        send_one(service, mailbox)
        await_error(service, "SSL")
    assert (mailbox.passwords, mailbox) == ([], [])


def test_an_address_that_is_refused_is_given_up_and_delays_no_other(service):
    authority = Authority(service.root)
    with mail_server(authority) as mailbox:
        send_one(service, mailbox, ("nobody@example.com", "ana@example.com"), ca_file=str(authority.file))
        service.settle()
    assert ["ana@example.com"] in [to for to, _ in mailbox]
    assert "550" in service.events("task_given_up")[0]["error"]
