"""Diagnoses of a real database's troubles."""

from harness.diagnosis import assert_mends, diagnose, evidence, only_finding


def test_a_lost_slot_takes_a_resync(mirror):
    mirror.make()
    mirror.project.run()
    mirror.drop_slot()
    mirror.execute("DELETE FROM items WHERE id = 1")
    mirror.failure()

    finding = only_finding(mirror.project, "source_log_lost", "bronze.items", "repair", "items")
    assert finding["command"] == "tarn resync db"
    assert "`db` answers now" in evidence(finding, "source")
    assert "`tarn resync db`" in mirror.project.tarn("diagnose", "--apply", expect=2).stderr
    assert_mends(mirror.project, finding)
    mirror.assert_equal("items")


def test_a_source_that_is_away_is_retried(mirror, tmp_path):
    mirror.make()
    mirror.project.run()
    mirror.execute("DELETE FROM items WHERE id = 1")
    mirror.project.env["DB_URL"] = f"postgres:///db?host={tmp_path}"
    mirror.failure()
    finding = only_finding(mirror.project, "source_down", "bronze.items", "retry")
    assert "`db` does not answer now" in evidence(finding, "source")
    assert diagnose(mirror.project, "--apply", expect=1)["retry"]["findings"][0]["cause"] == "source_down"

    mirror.configure()
    result = diagnose(mirror.project, "--apply")
    assert "B behind" in evidence(result["findings"][0], "source")
    assert result["retry"]["findings"] == []
    mirror.assert_equal("items")


def test_a_table_with_no_replica_identity(mirror):
    mirror.execute("CREATE TABLE items (id int)")
    mirror.follow("items")
    mirror.failure()
    finding = only_finding(mirror.project, "source_unfit", "bronze.items", "edit")
    assert "replica identity" in evidence(finding, "step")
    mirror.execute("ALTER TABLE items ADD PRIMARY KEY (id)")
    assert_mends(mirror.project, finding)
