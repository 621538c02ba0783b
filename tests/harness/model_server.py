"""A scripted language model on loopback. It speaks OpenAI's chat completions and Bedrock's Converse."""

import json
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any

from bench.loopback import LoopbackHttp


@dataclass(frozen=True)
class Reply:
    text: str | None = ""  # with a status other than 200, the error's message
    status: int = 200
    delay: float = 0  # seconds; the wait ends with the server
    raw: bytes | None = None  # the whole body, as it is
    is_cut_off: bool = False
    tokens: int | None = 10  # that it says it used
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Request:
    path: str
    headers: dict[str, str]  # by lower-case name
    raw: bytes

    @property
    def body(self) -> Any:
        return json.loads(self.raw)

    @property
    def is_bedrock(self) -> bool:
        return self.path.endswith("/converse")

    @property
    def instructions(self) -> str:
        if self.is_bedrock:
            return "".join(block["text"] for block in self.body.get("system", []))
        return "".join(message["content"] for message in self.body["messages"] if message["role"] == "system")

    @property
    def turns(self) -> list[str]:
        """The user's and the model's, in turn."""
        contents = [message["content"] for message in self.body["messages"] if message["role"] != "system"]
        return [content[0]["text"] for content in contents] if self.is_bedrock else contents

    @property
    def text(self) -> str:
        """All that the model is told."""
        return "\n".join([self.instructions, *self.turns])


type Script = Iterable[str | Reply] | Callable[[Request], str | Reply]


class ModelServer(LoopbackHttp):
    """Gives the script's replies in turn and then status 400, or whatever a function makes of each request."""

    def __init__(self, script: Script = ()) -> None:
        self.requests: list[Request] = []
        self._closing = threading.Event()
        self.script(script)
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                headers = {name.lower(): value for name, value in self.headers.items()}
                request = Request(self.path, headers, self.rfile.read(int(headers["content-length"])))
                model.requests.append(request)
                reply = model._answer(request)
                reply = Reply(reply) if isinstance(reply, str) else reply
                if model._closing.wait(reply.delay):
                    return
                body = json.dumps(_body(request, reply)).encode() if reply.raw is None else reply.raw
                self.send_response(reply.status)
                for name, value in {"Content-Type": "application/json", **reply.headers}.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: Any) -> None:
                pass

        super().__init__(Handler)

    def script(self, script: Script) -> None:
        """Takes the place of the script so far."""
        if callable(script):
            self._answer = script
        else:
            replies = iter(script)
            self._answer = lambda _: next(replies, Reply("the script has no more replies", status=400))

    def settings(self, **keys: Any) -> dict[str, Any]:
        """The value of `llm`, as in `project.configure(llm=model.settings())`."""
        if keys.get("type") == "bedrock":
            return {"url": self.endpoint, "model": "scripted", "region": "eu-west-1", **keys}
        return {"url": f"{self.endpoint}/v1", "model": "scripted", **keys}

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        super().__exit__()


def _body(request: Request, reply: Reply) -> dict[str, Any]:
    if reply.status != 200:
        return {"message": reply.text} if request.is_bedrock else {"error": {"message": reply.text}}
    if request.is_bedrock:
        return {
            "output": {"message": {"role": "assistant", "content": [{"text": reply.text}]}},
            "stopReason": "max_tokens" if reply.is_cut_off else "end_turn",
            "usage": None if reply.tokens is None else {"totalTokens": reply.tokens},
        }
    message = {"role": "assistant", "content": reply.text}
    return {
        "choices": [{"index": 0, "message": message, "finish_reason": "length" if reply.is_cut_off else "stop"}],
        "usage": None if reply.tokens is None else {"total_tokens": reply.tokens},
    }
