"""A TCP proxy whose patterns are matched against whole SQL statements."""

import socket
from collections.abc import Iterator

from support.tcp_proxy import TcpProxy

COMMIT = rb"(?i)^COMMIT\b"
PING = rb"^\x0e$"

COM_QUERY = b"\x03"
COM_STMT_PREPARE = b"\x16"
# What Oracle's client puts before a statement that has no query attributes.
NO_ATTRIBUTES = b"\x00\x01"
PROTOCOL_10 = b"\x0a"
HEADER = 4


def deleting(table: bytes) -> bytes:
    """A pattern for a DELETE from the tables that `table` matches, in any of Frostline's forms."""
    return rb"^(SET STATEMENT [^`]* FOR )?DELETE (FROM )?`?(%s)\b" % table


def _read(end: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        part = end.recv(size - len(data))
        if not part:
            raise ConnectionResetError
        data += part
    return bytes(data)


def _read_packet(end: socket.socket) -> bytes:
    header = _read(end, HEADER)
    return header + _read(end, int.from_bytes(header[:3], "little"))


def _without_tls(greeting: bytes) -> bytes:
    """Clears CLIENT_SSL, since no pattern can match an encrypted statement."""
    if not greeting.startswith(PROTOCOL_10, HEADER):
        return greeting
    # The server's version is followed by a NUL, a connection id, 8 bytes of salt and a filler.
    capabilities = greeting.index(0, HEADER) + 1 + 4 + 8 + 1
    edited = bytearray(greeting)
    edited[capabilities + 1] &= ~0x08
    return bytes(edited)


class MySqlProxy(TcpProxy):
    def _requests(self, client: socket.socket) -> Iterator[tuple[bytes, bytes]]:
        while True:
            packet = _read_packet(client)
            request = packet[HEADER:].removeprefix(COM_STMT_PREPARE)
            yield packet, request.removeprefix(COM_QUERY).removeprefix(NO_ATTRIBUTES)

    def _replies(self, server: socket.socket) -> Iterator[bytes]:
        yield _without_tls(_read_packet(server))
        yield from super()._replies(server)
