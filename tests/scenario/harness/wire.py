"""Clients that decide for themselves when they send and read."""

import select
import socket
from contextlib import ExitStack
from http.client import HTTPResponse

from scripts.detent import PATIENCE_S
from tests.scenario.harness.server import Reply, Server


class Wires(ExitStack):
    """Closes all of its connections at the end."""

    def __init__(self, server: Server) -> None:
        super().__init__()
        self.server = server

    def open_tcp(self, is_narrow: bool = False) -> socket.socket:
        """On a narrow connection, the kernel takes little of an answer that is not being read."""
        wire = self.enter_context(socket.socket())
        wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if is_narrow:
            wire.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 8192)
            wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1024)
        wire.settimeout(PATIENCE_S)
        wire.connect(self.server.address)
        return wire

    def open(self, data: bytes, is_narrow: bool = False) -> socket.socket:
        """With TLS, if the server has it."""
        wire = self.open_tcp(is_narrow)
        if self.server.tls:
            wire = self.server.tls.wrap_socket(wire, server_hostname=self.server.address[0])
            self.enter_context(wire)
        wire.sendall(data)
        return wire

    def request(self, method: str, path: str, body: bytes = b"") -> bytes:
        return (f"{method} {path} HTTP/1.1\r\nAuthorization: Bearer {self.server.token}\r\n"
                f"Content-Length: {len(body)}\r\n\r\n").encode() + body


def receive(wire: socket.socket) -> Reply:
    with HTTPResponse(wire) as response:
        response.begin()
        return Reply(response.status, response.headers, response.read())


def receive_first(wires: list[socket.socket]) -> Reply:
    """The answer of whichever has one first. Not for TLS, which has more to read than answers."""
    readable, _, _ = select.select(wires, [], [], PATIENCE_S)
    return receive(readable[0])


def receive_all(wire: socket.socket) -> bytes:
    return b"".join(iter(lambda: wire.recv(1 << 16), b""))
