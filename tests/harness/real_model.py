"""A real, small instruct model, served on loopback by llama.cpp. Tests that use it are marked slow."""

import http.client
from pathlib import Path
from typing import Any

from bench.install import need
from bench.servers import Server


class RealModel(Server):
    """SmolLM2-1.7B-Instruct at 8 bits. Requests take turns, and what two in a row begin with is read once."""

    def __init__(self) -> None:
        super().__init__()
        self.weights = need("small_model") / "model.gguf"
        self.programs = need("llama") / "bin"

    def settings(self, **keys: Any) -> dict[str, Any]:
        """The value of `llm`."""
        return {"url": f"http://127.0.0.1:{self.port}/v1", "model": "SmolLM2-1.7B-Instruct", "timeout": "5m", **keys}

    def _command(self) -> tuple[list[str | Path], dict[str, str]]:
        options = ["--host", "127.0.0.1", "--port", str(self.port), "--offline", "--no-webui", "--no-warmup"]
        sizes = ["--ctx-size", "4096", "--parallel", "1", "--cache-ram", "0"]
        # Threads that spin while they wait are very slow on a busy machine.
        environment = {"OMP_WAIT_POLICY": "passive"}
        return [self.programs / "llama-server", "--model", self.weights, *options, *sizes, "--poll", "0"], environment

    def _is_ready(self) -> bool:
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except OSError:
            return False
        finally:
            connection.close()
