"""HashiCorp Vault in dev mode, on loopback."""

import json
import os
import ssl
import subprocess
import sys
import urllib.request
from pathlib import Path
from typing import Any, Self

from bench.servers import free_port, wait_until

ROOT_TOKEN = "root-token-of-the-test"


class DevVault:
    """It serves for the length of a `with` block. With TLS, `authority` is the file that a client must trust."""

    def __init__(self, folder: Path, tls: bool = True) -> None:
        self._folder = folder
        self._tls = tls
        self.listener = f"127.0.0.1:{free_port()}"
        self.address = f"{'https' if tls else 'http'}://{self.listener}"
        self.authority = folder / "vault-ca.pem"

    def __enter__(self) -> Self:
        command = [Path(sys.executable).with_name("vault"), "server", "-dev-no-store-token"]
        command += ["-dev-tls", f"-dev-tls-cert-dir={self._folder}"] if self._tls else ["-dev"]
        command += [f"-dev-listen-address={self.listener}", f"-dev-root-token-id={ROOT_TOKEN}"]
        env = {"PATH": os.defpath, "CHECKPOINT_DISABLE": "1", "AWS_EC2_METADATA_DISABLED": "true"}
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(command, env=env | {"HOME": str(self._folder)}, stdout=log, stderr=log)
        try:
            wait_until(self._is_ready, "Vault to start", 120)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def call(self, path: str, body: Any = None, token: str = ROOT_TOKEN) -> Any:
        """A POST if there is a body, and otherwise a GET."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        if self._tls:
            tls.load_verify_locations(self.authority)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls))
        content = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.address}/v1/{path}", content, {"X-Vault-Token": token})
        with opener.open(request, timeout=120) as response:
            return json.loads(response.read() or "null")

    def _is_ready(self) -> bool:
        try:
            self.call("secret/config")  # the last thing that dev mode sets up
        except OSError:
            return False
        return True
