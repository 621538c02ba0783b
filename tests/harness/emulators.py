"""GCS as fake-gcs-server imitates it, and Azure's blob storage as Azurite does."""

import base64
import hmac
import json
import socket
import urllib.parse
import urllib.request
from pathlib import Path

from pyarrow import fs

from bench.install import need
from bench.servers import Server

NO_PROXY = {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


class Emulator(Server):
    environment: dict[str, str]
    files: fs.FileSystem

    def __init__(self) -> None:
        super().__init__()
        self.programs = need("emulators") / "bin"
        self.authority = f"127.0.0.1:{self.port}"

    def _is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class FakeGcs(Emulator):
    def __init__(self) -> None:
        super().__init__()
        self.environment = {
            "CLOUD_STORAGE_EMULATOR_ENDPOINT": f"http://{self.authority}",
            "GCE_METADATA_ROOT": self.authority,
            **NO_PROXY,
        }
        self.files = fs.GcsFileSystem(anonymous=True, scheme="http", endpoint_override=self.authority)

    def location(self, bucket: str) -> str:
        return f"gs://{bucket}"

    def make_bucket(self, bucket: str) -> None:
        body = json.dumps({"name": bucket}).encode()
        request = urllib.request.Request(
            f"http://{self.authority}/storage/v1/b", body, {"Content-Type": "application/json"}
        )
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    def _command(self) -> tuple[list[str | Path], dict[str, str]]:
        options = ["-scheme=http", "-host=127.0.0.1", f"-port={self.port}", "-backend=memory", "-log-level=error"]
        return [self.programs / "fake-gcs-server", *options, f"-external-url=http://{self.authority}"], {}


class Azurite(Emulator):
    ACCOUNT = "acme"
    KEY = base64.b64encode(bytes(range(32))).decode()

    def __init__(self) -> None:
        super().__init__()
        self.environment = {
            "AZURE_STORAGE_SERVICE_ENDPOINT": f"http://{self.authority}",
            "AZURE_STORAGE_KEY": self.KEY,
            **NO_PROXY,
        }
        self.files = fs.AzureFileSystem(
            self.ACCOUNT,
            account_key=self.KEY,
            blob_storage_authority=self.authority,
            dfs_storage_authority=self.authority,
            blob_storage_scheme="http",
            dfs_storage_scheme="http",
        )

    def location(self, bucket: str) -> str:
        return f"abfss://{bucket}@{self.ACCOUNT}.dfs.core.windows.net"

    def make_bucket(self, bucket: str) -> None:
        self.files.create_dir(bucket)

    def sas_token(self, permissions: str) -> str:
        """For the account's containers and blobs."""
        fields = {"sp": permissions, "ss": "b", "srt": "co", "se": "2100-01-01T00:00:00Z", "sv": "2019-12-12"}
        signed = "{account}\n{sp}\n{ss}\n{srt}\n\n{se}\n\n\n{sv}\n".format(account=self.ACCOUNT, **fields)
        signature = hmac.digest(base64.b64decode(self.KEY), signed.encode(), "sha256")
        return urllib.parse.urlencode(fields | {"sig": base64.b64encode(signature)})

    def _command(self) -> tuple[list[str | Path], dict[str, str]]:
        options = ["--disableTelemetry", "--silent", "--inMemoryPersistence", "--skipApiVersionCheck"]
        command: list[str | Path] = [self.programs / "azurite-blob", "--blobHost=127.0.0.1", f"--blobPort={self.port}"]
        return [*command, *options], {"PATH": str(self.programs), "AZURITE_ACCOUNTS": f"{self.ACCOUNT}:{self.KEY}"}
