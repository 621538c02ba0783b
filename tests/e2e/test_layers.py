"""The check by which the build refuses an include that points upward."""

import subprocess

import pytest

from bench.measure import REPOSITORY


@pytest.mark.parametrize(
    ("folder", "line", "refusal"),
    [
        ("table", '#include "iceberg/schema.h"', None),
        ("table", '#include "table/cells.h"', None),
        ("sql", "#include <duckdb.hpp>", None),
        ("table", '#include "pipeline/run.h"', "does not point down"),
        ("table", "#include <pipeline/run.h>", "does not point down"),
        ("table", '#include "../pipeline/run.h"', "does not point down"),
        ("sql", '#include "project/project.h"', "does not point down"),
        ("cli", "#include <duckdb/main/connection.hpp>", "only src/sql"),
    ],
)
def test_a_folder_includes_only_the_rows_below_its_own(tmp_path, folder, line, refusal):
    (tmp_path / folder).mkdir()
    (tmp_path / folder / "new.h").write_text(f"#include <string>\n{line}\n")
    cmake = [REPOSITORY / ".dev/env/bin/cmake", f"-DFOLDER={tmp_path / folder}"]
    result = subprocess.run(
        [*cmake, "-P", REPOSITORY / "cmake/check_layers.cmake"], capture_output=True, text=True, check=False
    )
    assert (result.returncode != 0) == bool(refusal)
    assert (refusal or "") in " ".join(result.stderr.split())
