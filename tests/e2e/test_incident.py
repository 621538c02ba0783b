"""An incident from its cause to its end."""

import json

from harness.project import Report


def test_a_bad_vendor_file_is_held_told_of_and_retracted(project, receiver):
    project.configure(
        alerts=[
            {"type": "webhook", "url": receiver.url(), "owners": ["vendors@example.com"]},
            {"type": "slack", "url": receiver.url("/others"), "owners": ["others@example.com"]},
        ]
    )
    project.table(
        "prices",
        key=["sku"],
        history=True,
        owner="vendors@example.com",
        runbook="https://example.com/prices",
        checks=["row_count > 0", {"invalid_count(price) = 0": {"valid max": 100}}],
    )
    project.model(
        "by_vendor",
        "SELECT vendor, sum(price)::BIGINT AS total FROM {{ ref('prices') }} GROUP BY vendor",
        materialized="incremental",
        key=["vendor"],
    )

    def gold():
        return dict(project.rows("FROM gold.by_vendor"))

    project.land_csv("prices", "sku,vendor,price", "a,north,10", "b,north,20", "c,south,5", file="01.csv")
    project.run()

    # The vendor sends cents. A good file follows it, and waits behind it.
    project.land_csv("prices", "sku,vendor,price", "a,north,1177", "b,north,90", file="02.csv")
    held = project.run(expect=3)
    project.land_csv("prices", "sku,vendor,price", "c,south,6", file="03.csv")
    project.run(expect=3)

    assert gold() == {"north": 30, "south": 5}
    assert receiver.events() == [("opened", "silver.prices")]
    [alert] = receiver.taken()
    assert (alert["runbook"], alert["causes"][0]["value"]) == ("https://example.com/prices", 1)
    assert "1177" not in json.dumps([alert["summary"].replace(held.run_id, ""), alert["causes"]])
    assert "held" in project.tarn("status").stdout

    [retract] = [command.split()[1:] for command in alert["next_commands"] if " retract " in command]
    mended = Report.parse(project.tarn(*retract, "--reason", "prices in cents", "--json").stdout)

    assert gold() == {"north": 30, "south": 6}
    assert project.value("SELECT count(*) FROM silver.prices_history") == 4
    assert receiver.events() == [("opened", "silver.prices"), ("ended", "silver.prices")]
    assert receiver.taken("/others") == []
    assert project.status()["incidents"]["open"] == []
    assert project.rows("SELECT run_id, action, details['run'] FROM ops.audit") == [
        (mended.run_id, "retract", held.run_id)
    ]
    assert set(project.run().statuses.values()) == {"unchanged"}
    project.tarn("check")
