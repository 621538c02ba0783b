"""Each way to install tarn, outside the checkout."""

import json
import os
import re
import shutil
import ssl
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from harness.live import Served
from harness.oidc import make_certificate
from harness.project import Project

pytestmark = pytest.mark.slow

REPOSITORY = Path(__file__).parents[2].resolve()
TOOLCHAIN = (REPOSITORY / ".dev/env").resolve()
BARE = {"PATH": os.defpath, "AWS_EC2_METADATA_DISABLED": "true"}


@pytest.fixture(scope="module")
def packages():
    subprocess.run([REPOSITORY / "dev", "package"], check=True)
    return REPOSITORY / "build/package"


@pytest.fixture(scope="module")
def unpacked(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("an archive")
    [archive] = packages.glob("tarn-*.tar.gz")
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    [root] = folder.iterdir()
    return root


def run_the_demo(program, folder):
    """Returns the shared libraries that `tarn serve` had loaded."""
    shop = Project(program, folder / "shop")
    shop.env = BARE
    (shop.root / "tarn.yml").unlink()
    shop.tarn("init", "--demo")
    shop.run()
    assert shop.value("SELECT count(*) FROM gold.daily_revenue") > 0
    with Served(shop) as served:
        status, page = served.get("/")
        assert status == 200
        assert served.get(re.search(r'src="\.?(/[^"]+\.js)"', page)[1])[0] == 200
        maps = Path(f"/proc/{served.process.pid}/maps").read_text()
        served.stop()
    return {Path(path) for path in re.findall(r" (/.*\.so[.\w]*)$", maps, re.MULTILINE)}


def assert_is_whole(root, loaded):
    of_the_system = {file.name for file in loaded if not file.is_relative_to(root)}
    assert len(loaded) > 100
    assert all(re.match(r"ld-linux|lib(c|m|dl|rt|pthread|resolv|util|nss_\w+)\.", name) for name in of_the_system)
    assert not [file for file in loaded if file.is_relative_to(REPOSITORY) or file.is_relative_to(TOOLCHAIN)]
    assert not [file for file in loaded if "readline" in file.name]
    assert "Apache License" in (root / "share/tarn/LICENSE").read_text()
    assert "warehouse" in json.loads((root / "share/tarn/schemas/project.json").read_text())["properties"]
    assert (root / "share/bash-completion/completions/tarn").is_file()


def test_the_archive_runs_the_demo(unpacked, tmp_path):
    assert_is_whole(unpacked, run_the_demo(unpacked / "bin/tarn", tmp_path))


def test_the_archive_names_no_path_of_this_machine(unpacked):
    paths = [bytes(REPOSITORY), bytes(TOOLCHAIN), b"placehold_placehold"]
    files = [file for file in unpacked.rglob("*") if file.is_file()]
    assert [file for file in files if any(map(file.read_bytes().__contains__, paths))] == []
    for file in [unpacked / "bin/tarn", *(unpacked / "lib").iterdir()]:
        search = subprocess.check_output([REPOSITORY / ".dev/packaging/bin/patchelf", "--print-rpath", file], text=True)
        assert all(folder.startswith("$ORIGIN") for folder in search.strip().split(":") if folder), file


def test_the_archive_has_the_licences_of_its_libraries(unpacked):
    folder = unpacked / "share/tarn/licenses"
    index = {line.split()[0]: line.split("\t")[1] for line in (folder / "INDEX.tsv").read_text().splitlines()}
    assert {"libarrow", "libduckdb", "openssl", "cli11", "console/react"} <= set(index)
    without_text = {name for name in index if not name.startswith("console/") and not list(folder.glob(f"{name}/*"))}
    assert without_text == {"libsqlite"}  # which is in the public domain


@pytest.fixture
def tls_server(tmp_path):
    """It refuses every request, and keeps its path."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.paths.append(self.path)
            self.send_error(403)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*make_certificate(tmp_path))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths = []
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("client", ["catalog", "storage"])
@pytest.mark.parametrize("bundle", ["certs/ca-certificates.crt", "ca-bundle.pem"])  # as on Debian, and on SUSE
def test_the_archive_trusts_the_systems_authorities(unpacked, tls_server, tmp_path, client, bundle):
    shop = Project(unpacked / "bin/tarn", tmp_path / "shop")
    url = f"https://127.0.0.1:{tls_server.server_port}"
    if client == "catalog":
        shop.configure(catalog={"type": "rest", "url": url})
    else:
        shop.configure(storage={"endpoint": url, "region": "eu-west-1"})
        shop.table("orders", source="s3://landing/orders/")
    environment = BARE | {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "AWS_MAX_ATTEMPTS": "1"}
    shop.env = environment
    shop.tarn("run", expect=1)
    assert tls_server.paths == []

    # This process alone sees another /etc/ssl, and no toolchain.
    (tmp_path / "ssl/certs").mkdir(parents=True)
    shutil.copy(tmp_path / "certificate.pem", tmp_path / "ssl" / bundle)
    script = 'mount --bind "$1" /etc/ssl && mount -t tmpfs none "$2" && shift 2 && exec "$@"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", tmp_path / "ssl", TOOLCHAIN]
    result = subprocess.run([*command, *shop.command("run")], env=environment, capture_output=True, check=False)
    assert tls_server.paths, result


def test_the_systemd_unit_is_valid(unpacked, tmp_path):
    if not shutil.which("systemd-analyze"):
        pytest.skip("there is no systemd-analyze")
    (tmp_path / "opt").symlink_to(unpacked)
    unit = tmp_path / "tarn.service"
    unit.write_text((unpacked / "share/tarn/tarn.service").read_text().replace("/opt/tarn", str(tmp_path / "opt")))
    result = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")


def test_the_conda_package_runs_the_demo(packages, tmp_path):
    manager = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    channel = shutil.copytree(packages / "channel", tmp_path / "channel")
    prefix = tmp_path / "env"
    channels = ["--override-channels", "--channel", channel.as_uri(), "--channel", "conda-forge"]
    create = [manager or REPOSITORY / ".dev/bin/micromamba", "create", "--yes", "--quiet", "--prefix", prefix]
    subprocess.run([*create, *channels, "tarn"], check=True)
    [record] = prefix.glob("conda-meta/tarn-*.json")
    assert not [path for path in json.loads(record.read_text())["files"] if path.startswith("lib/")]
    assert_is_whole(prefix, run_the_demo(prefix / "bin/tarn", tmp_path))


def test_a_clone_runs_the_demo(tmp_path):
    clone = tmp_path / "tarn"
    subprocess.run(["git", "clone", "--quiet", REPOSITORY.as_uri(), clone], check=True)
    assert "The tables are in build/demo/lake" in subprocess.check_output([clone / "dev", "demo"], text=True)
    loaded = run_the_demo(clone / "build/release/tarn", tmp_path)
    assert [file for file in loaded if file.name.startswith("libduckdb") and file.is_relative_to(clone)]
