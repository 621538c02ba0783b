"""A loopback server that stands for Slack, PagerDuty or a webhook's owner."""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from typing import Any

from bench.loopback import LoopbackHttp

HANG = 0  # as a status: no answer at all


@dataclass(frozen=True)
class Post:
    path: str
    headers: dict[str, str]
    body: Any
    status: int


class Receiver(LoopbackHttp):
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

        super().__init__(Handler)

    def url(self, path: str = "/hook") -> str:
        return self.endpoint + path

    def taken(self, path: str = "/hook") -> list[Any]:
        """The bodies that it accepted there."""
        return [post.body for post in self.posts if post.path == path and 200 <= post.status < 300]

    def events(self, path: str = "/hook") -> list[tuple[str, str]]:
        """Each of a plain webhook's events, with its table."""
        return [(body["event"], body["table"]) for body in self.taken(path)]

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        super().__exit__()
