"""Stands between tarn and S3 or another service of AWS, to list its requests and to spoil some."""

import http.client
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from typing import Literal

from bench.loopback import LoopbackHttp

Fault = Literal["slow down", "lose the answer"] | None


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: dict[str, str]  # by their names in lower case
    start: bytes  # of the body


class S3Proxy(LoopbackHttp):
    def __init__(self, store_port: int) -> None:
        self.requests: list[Request] = []
        self.fault: Callable[[Request], Fault] = lambda _: None
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def forward(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(self.command, self.path, {k.lower(): v for k, v in self.headers.items()}, body[:1000])
                proxy.requests.append(request)
                fault = proxy.fault(request)
                if fault == "slow down":
                    return self.answer(503, [("Content-Length", "0")], b"")
                store = http.client.HTTPConnection("127.0.0.1", store_port)
                store.request(self.command, self.path, body, request.headers)
                response = store.getresponse()
                content = response.read()
                store.close()
                if fault == "lose the answer":
                    self.close_connection = True
                    return None
                headers = [header for header in response.getheaders() if header[0].lower() != "transfer-encoding"]
                if response.getheader("Content-Length") is None:
                    headers.append(("Content-Length", str(len(content))))
                return self.answer(response.status, headers, content)

            def answer(self, status: int, headers: list[tuple[str, str]], content: bytes) -> None:
                self.send_response_only(status)
                for name, value in headers:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward  # noqa: N815

        super().__init__(Handler)
