"""Packs a built tarn as a relocatable archive and as a conda package. `./dev package` runs it."""

import argparse
import json
import re
import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parent.parent

SCHEMA_KINDS = ("project", "table", "model", "policies")
COMPLETIONS = {
    "bash": "share/bash-completion/completions/tarn",
    "zsh": "share/zsh/site-functions/_tarn",
    "fish": "share/fish/vendor_completions.d/tarn.fish",
}
# They are compiled into the program, so no loaded file tells of them.
HEADER_ONLY = ("cli11", "cpp-httplib", "jwt-cpp", "libboost-headers", "nlohmann_json", "picojson")
TOOLCHAIN = ("gcc_linux-64", "gxx_linux-64", "sysroot_linux-64")
# Conda's libraries have their environment's path compiled in. What follows it, and what both become; the first applies.
SYSTEM_PATHS = (
    (b"/ssl/cacert.pem", b"/etc/ssl/certs/ca-certificates.crt"),
    (b"/share/terminfo", b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo"),
    (b"/etc", b"/etc"),
    (b"", b"/opt/tarn"),
)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)


@dataclass(frozen=True)
class CondaPackage:
    record: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.record["name"])

    @property
    def folder(self) -> Path:
        """As it was published, in conda's package cache."""
        folder = Path(self.record.get("extracted_package_dir") or self.record["link"]["source"])
        if not (folder / "info").is_dir():
            raise SystemExit(f"conda's package cache no longer has {folder}: remove .dev/env and try again")
        return folder

    def run_exports(self) -> list[str]:
        file = self.folder / "info/run_exports.json"
        exports = json.loads(file.read_text()) if file.exists() else {}
        return [*exports.get("weak", []), *exports.get("strong", [])]

    def relocated(self, path: str) -> bytes:
        content = (self.folder / path).read_bytes()
        entries = json.loads((self.folder / "info/paths.json").read_text())["paths"]
        placeholder = next(entry for entry in entries if entry["_path"] == path).get("prefix_placeholder")
        return with_system_paths(content, placeholder.encode()) if placeholder else content


def with_system_paths(library: bytes, placeholder: bytes) -> bytes:
    """Each C string keeps its length, with zeros at its end."""

    def replace(found: re.Match[bytes]) -> bytes:
        text = found[0]
        for rest, path in SYSTEM_PATHS:
            text = text.replace(placeholder + rest, path)
        return text.ljust(len(found[0]), b"\0")

    return re.sub(re.escape(placeholder) + rb"[^\0]*", replace, library)


class Environment:
    """The conda environment that the program was built in."""

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix.resolve()
        records = (json.loads(file.read_text()) for file in sorted(self.prefix.glob("conda-meta/*.json")))
        self.packages = {record["name"]: CondaPackage(record) for record in records}
        self._owners = {path: package for package in self.packages.values() for path in package.record["files"]}

    def libraries_of(self, program: Path) -> dict[str, tuple[CondaPackage, str]]:
        """By the name that it is loaded as: its package, and its path there. The rest are the C library's."""
        libraries = {}
        for name, found in re.findall(r"(\S+) => (.+) \(0x", output_of("ldd", program)):
            file = Path(found).resolve()
            if file.is_relative_to(self.prefix):
                path = str(file.relative_to(self.prefix))
                libraries[name] = (self._owners[path], path)
        return libraries


def copy_conda_licences(packages: list[CondaPackage], folder: Path) -> list[str]:
    """Returns a line about each."""
    lines = []
    for package in packages:
        licence = package.record["license"]
        if re.search(r"(?<!L)GPL", licence) and "exception" not in licence:
            raise SystemExit(f"{package.name} is under {licence}, which would cover all of tarn: use another library")
        if (package.folder / "info/licenses").is_dir():
            shutil.copytree(package.folder / "info/licenses", folder / package.name)
        for path in package.record["files"]:
            if path.startswith("share/licenses/"):
                write(folder / package.name / Path(path).name, (package.folder / path).read_bytes())
        home = json.loads((package.folder / "info/about.json").read_text()).get("home", "")
        lines.append(f"{package.name} {package.record['version']}\t{licence}\t{home}")
    return lines


def copy_console_licences(folder: Path) -> list[str]:
    lines = []
    for path, package in json.loads((REPOSITORY / "console/package-lock.json").read_text())["packages"].items():
        source = REPOSITORY / "console" / path
        if not path or package.get("dev") or not source.is_dir():
            continue
        name = path.rpartition("node_modules/")[2]
        for file in source.iterdir():
            if file.is_file() and file.name.lower().startswith(("licen", "notice")):
                write(folder / "console" / name / file.name, file.read_bytes())
        lines.append(f"console/{name} {package['version']}\t{package.get('license', 'see its file')}\tnpm")
    return lines


def stage_program(program: Path, root: Path, others: list[CondaPackage], tools: Path) -> None:
    """All that both packages hold. `others` are those whose code will be in it."""
    (root / "bin").mkdir(parents=True)
    shutil.copy(program, root / "bin/tarn")
    output_of(tools / "patchelf", "--set-rpath", "$ORIGIN/../lib", root / "bin/tarn")
    for shell, path in COMPLETIONS.items():
        write(root / path, output_of(program, "completion", shell).encode())
    share = root / "share/tarn"
    for kind in SCHEMA_KINDS:
        write(share / f"schemas/{kind}.json", output_of(program, "schema", kind).encode())
    shutil.copy(REPOSITORY / "packaging/tarn.service", share)
    shutil.copy(REPOSITORY / "LICENSE", share)
    lines = copy_conda_licences(others, share / "licenses") + copy_console_licences(share / "licenses")
    write(share / "licenses/INDEX.tsv", "".join(f"{line}\n" for line in lines).encode())


def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    return entry.replace(uid=0, gid=0, uname="root", gname="root", deep=False)


def make_archive(program: Path, version: str, environment: Environment, tools: Path, out: Path) -> Path:
    root = out / f"work/tarn-{version}"
    libraries = environment.libraries_of(program)
    names = {package.name for package, _ in libraries.values()} | set(HEADER_ONLY)
    stage_program(program, root, [environment.packages[name] for name in sorted(names)], tools)
    # The packages of GCC's libraries have only their exception to the GPL, and not its text.
    gpl = environment.packages["ld_impl_linux-64"].folder / "info/licenses/COPYING3"
    for name in ("libgcc", "libstdcxx"):
        shutil.copy(gpl, root / "share/tarn/licenses" / name)
    for name, (package, path) in libraries.items():
        write(root / "lib" / name, package.relocated(path))
    archive = out / f"tarn-{version}-linux-x86_64.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(root, root.name, filter=owned_by_root)
    return archive


def make_conda_package(program: Path, version: str, environment: Environment, tools: Path, out: Path) -> Path:
    folder = out / "work/recipe"
    stage_program(program, folder / "files", [environment.packages[name] for name in HEADER_ONLY], tools)
    libraries = environment.libraries_of(program)
    needed = output_of(tools / "patchelf", "--print-needed", program).split()
    linked = [libraries[name][0] for name in needed if name in libraries]
    linked += [environment.packages[name] for name in TOOLCHAIN]
    requirements = {spec for library in linked for spec in library.run_exports()}
    recipe = {
        "package": {"name": "tarn", "version": version},
        "build": {
            "script": 'cp -R "$RECIPE_DIR"/files/. "$PREFIX"',
            "dynamic_linking": {"binary_relocation": False},
        },
        "requirements": {"run": sorted(requirements)},
        "about": {
            "summary": "Turns change streams and files into Apache Iceberg tables",
            "license": "Apache-2.0",
            "license_file": "files/share/tarn/LICENSE",
        },
    }
    (folder / "recipe.yaml").write_text(json.dumps(recipe, indent=2))
    options = ["--channel", "conda-forge", "--test", "skip", "--no-include-recipe", "--package-format", "conda:9"]
    output_of(
        tools / "rattler-build", "build", "--quiet", "--recipe", folder, "--output-dir", out / "channel", *options
    )
    shutil.rmtree(out / "channel/bld", ignore_errors=True)
    (out / "channel/rattler-build-log.txt").unlink(missing_ok=True)
    [package] = (out / "channel/linux-64").glob("tarn-*.conda")
    package.chmod(0o644)  # rattler-build leaves it to its owner alone
    return package


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("environment", type=Path, help="the conda environment that it was built in")
    parser.add_argument("tools", type=Path, help="a folder with patchelf and rattler-build")
    parser.add_argument("out", type=Path, help="a folder that does not exist yet")
    args = parser.parse_args()
    program, out = args.program.resolve(), args.out.resolve()
    out.mkdir(parents=True)
    version = output_of(program, "--version").split()[1]
    environment = Environment(args.environment)
    for make in (make_archive, make_conda_package):
        print(make(program, version, environment, args.tools.resolve(), out))
    shutil.rmtree(out / "work")


if __name__ == "__main__":
    main()
