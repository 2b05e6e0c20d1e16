"""A real mail server."""

import contextlib
import email
import email.policy
import socket

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

PASSWORD = "mail-pässword"


class Mailbox(list):
    """Each mail's receivers, and the mail. `passwords` are those that were tried."""

    def __init__(self):
        super().__init__()
        self.passwords = []

    async def handle_DATA(self, server, session, envelope):
        self.append((envelope.rcpt_tos, email.message_from_bytes(envelope.content, policy=email.policy.default)))
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address.startswith("nobody@"):
            return "550 There is no such mailbox"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    def authenticate(self, server, session, envelope, mechanism, given):
        self.passwords.append(given.password.decode())
        return AuthResult(success=(given.login, given.password) == (b"ci", PASSWORD.encode()), handled=False)


@contextlib.contextmanager
def mail_server(authority=None, scheme="smtp"):
    """With an authority it takes mail only over TLS, from the user `ci`. Without, it takes a password in the clear."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    kept = Mailbox()
    kept.settings = {"url": f"{scheme}://127.0.0.1:{port}", "from": "ci@example.com"}
    # It counts only STARTTLS as TLS.
    rules = {"authenticator": kept.authenticate, "auth_require_tls": False, "auth_required": bool(authority)}
    if scheme == "smtps":
        rules["ssl_context"] = authority.context
    elif authority:
        rules |= {"tls_context": authority.context, "require_starttls": True, "auth_require_tls": True}
    controller = Controller(kept, "127.0.0.1", port, server_hostname="localhost", ready_timeout=60, **rules)
    controller.start()
    try:
        yield kept
    finally:
        controller.stop()
