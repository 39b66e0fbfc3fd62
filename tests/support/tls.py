"""TLS on loopback, in front of a server that has none."""

import select
import shutil
import socket
import ssl
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def make_certificate(folder: Path, name: str, *options: str) -> tuple[Path, Path]:
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-nodes", "-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    command += options
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


def _relay(context: ssl.SSLContext, connection: socket.socket, port: int) -> None:
    """One thread serves both directions, since a TLS socket is not safe for two."""
    with (
        suppress(OSError),
        context.wrap_socket(connection, server_side=True) as client,
        socket.create_connection(("127.0.0.1", port)) as server,
    ):
        while True:
            for side in select.select([client, server], [], [])[0]:
                if not (data := side.recv(1 << 16)):
                    return
                (server if side is client else client).sendall(data)


@contextmanager
def tls_in_front_of(port: int, certificate: Path, key: Path) -> Iterator[int]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)

    def accept() -> None:
        with suppress(OSError):
            while True:
                arguments = (context, listener.accept()[0], port)
                threading.Thread(target=_relay, args=arguments, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        yield listener.getsockname()[1]
        listener.shutdown(socket.SHUT_RDWR)


class Authority:
    """A private CA, with a certificate for a server on loopback and one for a client."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.certificate, key = make_certificate(folder, folder.name)
        signed = ["-CA", str(self.certificate), "-CAkey", str(key)]
        signed += ["-addext", "basicConstraints=CA:FALSE"]
        self.server, self.server_key = make_certificate(folder, "server", *signed)
        self.client, self.client_key = make_certificate(folder, "client", *signed)

    def as_system_authority(self) -> dict[str, str]:
        """The variables that make OpenSSL trust it by default."""
        trusted = self.folder / "trusted"
        trusted.mkdir(exist_ok=True)
        shutil.copy(self.certificate, trusted)
        subprocess.run(["openssl", "rehash", trusted], check=True)
        return {"SSL_CERT_DIR": str(trusted)}
