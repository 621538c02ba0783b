"""A loopback server that stands for Slack, PagerDuty or a webhook's owner."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

HANG = 0  # as a status: no answer at all


@dataclass(frozen=True)
class Post:
    path: str
    headers: dict[str, str]
    body: Any
    status: int


class Receiver:
    """Answers with each of `statuses` in turn, and then with `status`."""

    def __init__(self) -> None:
        self.posts: list[Post] = []
        self.statuses: list[int] = []
        self.status = 202
        self._closing = threading.Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status = receiver.statuses.pop(0) if receiver.statuses else receiver.status
                receiver.posts.append(Post(self.path, dict(self.headers), body, status))
                if status == HANG:
                    receiver._closing.wait()
                    return
                self.send_response(status)
                self.end_headers()

            def log_message(self, format: str, *args: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, path: str = "/hook") -> str:
        return f"http://127.0.0.1:{self._server.server_port}{path}"

    def taken(self, path: str = "/hook") -> list[Any]:
        """The bodies that it accepted there."""
        return [post.body for post in self.posts if post.path == path and 200 <= post.status < 300]

    def events(self, path: str = "/hook") -> list[tuple[str, str]]:
        """Each of a plain webhook's events, with its table."""
        return [(body["event"], body["table"]) for body in self.taken(path)]

    def close(self) -> None:
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
