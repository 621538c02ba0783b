"""The benchmark's scenarios that need servers, at a scale too small to measure anything."""

from bench.smoke import figures


def test_postgres_reports_its_figures(binary, tmp_path):
    labels = figures(binary, tmp_path, "postgres")
    assert {"snapshot, tarn / COPY", "catch-up, tarn / pg_recvlogical"} < set(labels)
    assert "PUT requests of a small run of four tables" in labels


def test_serve_reports_its_figures(binary, tmp_path):
    assert {"commit to silver, 99th percentile, s", "last / second"} < set(figures(binary, tmp_path, "serve"))


def test_rest_reports_its_figures(binary, tmp_path):
    labels = set(figures(binary, tmp_path, "rest"))
    assert {"loadTable, Postgres and STS: a second", "commits a second, by 32 at once"} < labels
    assert {"tarn / the reference server", "under a policy / its rules by hand"} < labels
