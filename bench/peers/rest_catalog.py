"""Iceberg's reference REST catalog on loopback."""

import http.client
import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bench.install import need
from bench.servers import Minio, Server


def s3_settings(minio: Minio) -> dict[str, str]:
    return {"s3.endpoint": minio.endpoint, "s3.path-style-access": "true", "client.region": "us-east-1"}


class RestCatalog(Server):
    """Its tables outlive `kill()`. Unless it `is_measured`, its JVM is set to start fast."""

    def __init__(self, minio: Minio | None = None, is_measured: bool = False) -> None:
        super().__init__()
        self._is_measured = is_measured
        self._jars = need("rest_catalog")
        self._minio = minio
        self.url = f"http://127.0.0.1:{self.port}"
        self.warehouse = self.folder / "warehouse"
        self.warehouse.mkdir()

    def call(self, method: str, path: str, body: bytes = b"") -> tuple[int, bytes]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        try:
            connection.request(method, path, body or None, {"Content-Type": "application/json"})
            response = connection.getresponse()
            return response.status, response.read()
        finally:
            connection.close()

    def clear(self) -> None:
        """Drops every table, view and namespace, and leaves their files."""
        for namespace in self.demand("GET", "/v1/namespaces")["namespaces"]:
            self._drop(namespace)

    def _drop(self, namespace: list[str]) -> None:
        name = quote("\x1f".join(namespace), safe="")
        for child in self.demand("GET", f"/v1/namespaces?parent={name}")["namespaces"]:
            self._drop(child)
        path = f"/v1/namespaces/{name}"
        if self.call("HEAD", path)[0] == 404:  # it existed only through its children
            return
        for kind in ("tables", "views"):
            for entry in self.demand("GET", f"{path}/{kind}")["identifiers"]:
                self.demand("DELETE", f"{path}/{kind}/{quote(entry['name'], safe='')}")
        self.demand("DELETE", path)

    def demand(self, method: str, path: str, body: object = None) -> Any:
        status, content = self.call(method, path, b"" if body is None else json.dumps(body).encode())
        if status >= 300:
            raise RuntimeError(f"{method} {path} gave {status}: {content[:2000]!r}")
        return json.loads(content or "null")

    def _command(self) -> tuple[list[str | Path], dict[str, str]]:
        settings = {
            "uri": f"jdbc:sqlite:{self.folder / 'catalog.db'}?synchronous=OFF",
            "clients": "1",  # a second connection would find SQLite busy
            "jdbc.schema-version": "V1",
            "jdbc.strict-mode": "true",  # a table needs its namespace, as in hosted catalogs
            "warehouse": f"file://{self.warehouse}",
        }
        if self._minio:
            settings |= s3_settings(self._minio)
            settings |= {"s3.access-key-id": Minio.USER, "s3.secret-access-key": Minio.PASSWORD}
        command: list[str | Path] = [
            self._jars.parent / "tools/lib/jvm/bin/java",
            "-Xmx512m",
            *([] if self._is_measured else ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]),
            "-XX:-UsePerfData",
            "-Djava.net.preferIPv4Stack=true",
            "-Dsun.net.httpserver.nodelay=true",
            f"-Djava.io.tmpdir={self.folder}",  # a killed JVM leaves the native libraries that it unpacked
            f"-Duser.home={self.folder}",  # away from the user's AWS profile
            "-cp",
            f"{self._jars / 'launcher'}:{self._jars / '*'}",
            "org.apache.iceberg.rest.Launcher",
            str(self.port),
            *(f"{name}={value}" for name, value in settings.items()),
        ]
        return command, {"AWS_EC2_METADATA_DISABLED": "true", "LC_ALL": "C.UTF-8"}

    def _is_ready(self) -> bool:
        try:
            return self.call("GET", "/v1/config")[0] == 200
        except OSError:
            return False
