"""A certificate authority of a test's own, and servers that it vouches for."""

import ssl
import subprocess


class Authority:
    def __init__(self, folder):
        self.file, key = folder / "ca.pem", folder / "ca.key"
        words = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=meshci-test"
        names = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"]
        subprocess.run([*words.split(), *names, "-out", self.file, "-keyout", key], check=True, capture_output=True)
        self.context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.context.load_cert_chain(self.file, key)

    def secure(self, peer):
        accept = peer.get_request

        def accept_with_tls():
            connection, address = accept()
            return self.context.wrap_socket(connection, server_side=True), address

        peer.get_request, peer.url = accept_with_tls, peer.url.replace("http:", "https:")
        return peer
