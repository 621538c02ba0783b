"""The benchmark's scenarios that need servers, at a scale too small to measure anything."""

from bench.smoke import figures


def test_postgres_reports_its_figures(binary, tmp_path):
    labels = figures(binary, tmp_path, "postgres")
    assert {"snapshot, tarn / COPY", "catch-up, tarn / pg_recvlogical"} < set(labels)
    assert "PUT requests of a small run of four tables" in labels


def test_serve_reports_its_figures(binary, tmp_path):
    assert {"commit to silver, 99th percentile, s", "last / second"} < set(figures(binary, tmp_path, "serve"))
