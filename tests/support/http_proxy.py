"""A loopback HTTP proxy that records requests, and can hold them or change their replies."""

import re
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.waiting import Gate

NOT_FORWARDED = ("accept-encoding", "connection", "content-length", "expect", "transfer-encoding")


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict[str, str]
    body: bytes


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""
    content_type: str = "application/json"
    location: str | None = None


class HeldRequest(Gate):
    def __init__(self, matches: Callable[[Request], object], *, at_reply: bool = False) -> None:
        super().__init__()
        self.matches = matches
        self.at_reply = at_reply
        self.dropped = False
        self.request: Request | None = None
        self.answered = threading.Event()

    def deliver(self, timeout: float = 30) -> None:
        """Releases the request, and returns once the server has acted on it."""
        self.release()
        assert self.answered.wait(timeout), f"the held request got no answer within {timeout} s"


class HttpProxy:
    """Set `answer` to reply in the server's place, and back to `forward` to stop.

    It may call forward() with any request and edit the reply, or return None to hang up.
    """

    def __init__(self, server_port: int) -> None:
        self.requests: list[Request] = []
        self.answer: Callable[[Request], Reply | None] = self.forward
        self._server_port = server_port
        self._lock = threading.Lock()
        self._holds: list[HeldRequest] = []
        self._waiting: list[HeldRequest] = []
        self._listener = _Listener(self._handle)
        self.port = self._listener.server_port
        threading.Thread(target=self._listener.serve_forever, args=(0.05,), daemon=True).start()

    def hold(self, path: str = "_bulk", body: bytes = b"") -> HeldRequest:
        """Holds the next request whose path and body contain these.

        Once released it reaches the server, even if its client has given up.
        """
        return self._set(HeldRequest(lambda request: path in request.path and body in request.body))

    def hold_matching(self, pattern: bytes, *, at_reply: bool = False) -> HeldRequest:
        """Holds the next request with `pattern` in "METHOD path body", or else the reply to it."""

        def matches(request: Request) -> object:
            return re.search(pattern, f"{request.method} {request.path} ".encode() + request.body)

        return self._set(HeldRequest(matches, at_reply=at_reply))

    def withdraw(self, gate: Gate) -> None:
        """Removes a hold, reached or not, and lets go of what it holds."""
        with self._lock:
            self._holds = [held for held in self._holds if held is not gate]
            self._waiting = [held for held in self._waiting if held is not gate]
        gate.release()

    def refuse(self) -> None:
        """Hangs up on what is held once it is released, and on every request until restore()."""
        self.answer = lambda _: None
        with self._lock:
            for held in self._holds:
                held.dropped = held.reached.is_set()

    def restore(self) -> None:
        self.answer = self.forward

    def forward(self, request: Request) -> Reply:
        headers = {k: v for k, v in request.headers.items() if k.lower() not in NOT_FORWARDED}
        with closing(HTTPConnection("127.0.0.1", self._server_port, timeout=120)) as connection:
            connection.request(request.method, request.path, request.body or None, headers)
            reply = connection.getresponse()
            kind = reply.getheader("Content-Type", "text/plain")
            return Reply(reply.status, reply.read(), kind, reply.getheader("Location"))

    def close(self) -> None:
        # A request that is still held must not land after the test has cleaned up.
        self.refuse()
        for held in self._holds:
            held.release()
        self._listener.shutdown()
        self._listener.server_close()

    def _set(self, held: HeldRequest) -> HeldRequest:
        with self._lock:
            self._holds.append(held)
            self._waiting.append(held)
        return held

    def _handle(self, request: Request) -> Reply | None:
        held = self._record(request)
        if not held:
            return self.answer(request)
        if not held.at_reply:
            held.hold()
        reply = None if held.dropped else self.answer(request)
        held.answered.set()
        if held.at_reply and reply:
            held.hold()
        return None if held.dropped else reply

    def _record(self, request: Request) -> HeldRequest | None:
        with self._lock:
            self.requests.append(request)
            for held in self._waiting:
                if held.matches(request):
                    self._waiting.remove(held)
                    held.request = request
                    return held
        return None


class _Listener(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, reply_to: Callable[[Request], Reply | None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply_to = reply_to


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def handle(self) -> None:
        # Either side may be killed at any moment, and then the other is hung up on.
        with suppress(OSError, HTTPException):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Silent: HttpProxy.requests is the log."""

    def _exchange(self) -> None:
        request = Request(self.command, self.path, dict(self.headers), self._read_body())
        reply = self.server.reply_to(request)
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body)))
        if reply.location:
            self.send_header("Location", reply.location)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    def _read_body(self) -> bytes:
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self._read(int(self.headers.get("Content-Length", 0)))
        body = bytearray()
        while size := int(self.rfile.readline().strip() or b"0", 16):
            body += self._read(size + 2)[:-2]
        self._read(2)
        return bytes(body)

    def _read(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionResetError
        return data

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _exchange
