"""A proxy that notes every SQL statement on its way to the hot server."""

import socket
from collections.abc import Iterator

from support.farm import Farm
from support.mysql_proxy import COM_QUERY, HEADER, MySqlProxy


class Recorder(MySqlProxy):
    """`url` is the `source` that leads through it."""

    def __init__(self, farm: Farm) -> None:
        self.statements: list[str] = []
        super().__init__(farm.hot.server.port)
        self.url = farm.source_url.replace(f":{farm.hot.server.port}/", f":{self.port}/")

    def _requests(self, client: socket.socket) -> Iterator[tuple[bytes, bytes]]:
        for packet, message in super()._requests(client):
            opens_exchange = packet[HEADER - 1] == 0
            if opens_exchange and packet.startswith(COM_QUERY, HEADER):
                self.statements.append(message.decode(errors="replace"))
            yield packet, message
