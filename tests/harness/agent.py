"""An agent, which is the official Python SDK of the Model Context Protocol."""

import json
import subprocess
from pathlib import Path

from bench.install import need


class Agent:
    """`mode` is the SDK's: "auto" takes the latest revision, and "legacy" starts with a handshake."""

    def __init__(self, project, mode, **target):
        bridge = Path(__file__).with_name("mcp_bridge.py")
        command = [need("mcp") / "bin/python", "-I", bridge, json.dumps({"mode": mode, **target})]
        self._process = subprocess.Popen(
            command, env=project.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.server = json.loads(self._process.stdout.readline())
        self.heard = ""  # all that the server has said

    @classmethod
    def on_pipe(cls, project, role, mode="auto"):
        return cls(project, mode, command=project.command("mcp", "--as", role))

    @classmethod
    def on_http(cls, gateway, role, mode="auto"):
        return cls(gateway.project, mode, url=f"{gateway.url}/mcp", token=gateway.secrets[role])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._process.communicate(timeout=60)

    def _exchange(self, call):
        print(json.dumps(call), file=self._process.stdin, flush=True)
        line = self._process.stdout.readline()
        self.heard += line
        return json.loads(line)

    def tools(self):
        return {tool["name"]: tool for tool in self._exchange({})["tools"]}

    def try_call(self, tool, **arguments):
        return self._exchange({"name": tool, "arguments": arguments})

    def call(self, tool, **arguments):
        result = self.try_call(tool, **arguments)
        assert result.get("isError") is False, result
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        return result["structuredContent"]

    def failure(self, tool, **arguments):
        result = self.try_call(tool, **arguments)
        assert result.get("isError") is True, result
        return result["content"][0]["text"]

    def rows(self, sql):
        return [tuple(row.values()) for row in self.call("query", sql=sql)["rows"]]
