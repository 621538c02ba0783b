"""`tarn ask` on the demo, with a real small model. The questions and their reference SQL are model-labelled."""

import json
import subprocess

import pytest

from harness.project import Project
from harness.real_model import RealModel

QUESTIONS = {
    "How many customers are there?": "SELECT count(*) FROM silver.customers",
    "How many orders were cancelled?": "SELECT count(*) FROM silver.orders WHERE status = 'cancelled'",
    "What is the largest order amount?": "SELECT max(amount) FROM silver.orders",
    "How many orders are there for each status?": "SELECT status, count(*) FROM silver.orders GROUP BY ALL",
    "How many customers are on the plus tier?": "SELECT count(*) FROM silver.customers WHERE tier = 'plus'",
    "What does the heaviest parcel weigh?": "SELECT max(weight_kg) FROM silver.shipments",
    "Which day had the highest revenue?": "SELECT arg_max(day, revenue) FROM gold.daily_revenue",
    "Which carrier shipped the most parcels?": "SELECT mode(carrier) FROM silver.shipments",
    "How many orders came from Germany?": "SELECT count(*) FROM silver.orders WHERE country = 'DE'",
    "What is the total revenue of each tier?": "SELECT tier, sum(revenue) FROM gold.revenue_by_tier GROUP BY ALL",
    "How many orders did customers on the plus tier place?": (
        "SELECT count(*) FROM silver.orders JOIN silver.customers USING (customer_id) WHERE tier = 'plus'"
    ),
    "How many customers have never placed an order?": (
        "SELECT count(*) FROM silver.customers ANTI JOIN silver.orders USING (customer_id)"
    ),
}


def has_the_answer(rows, expected):
    """The same rows in any order, with any further columns."""
    return len(rows) == len(expected) and all(
        any(set(one) <= set(map(plain, row.values())) for row in rows) for one in expected
    )


def plain(cell):
    return json.dumps(cell) if isinstance(cell, list | dict) else cell


@pytest.mark.slow
def test_a_real_model_answers_questions_about_the_demo(project, capsys):
    root = project.root.parent / "demo"
    subprocess.run([project.binary, "init", "--demo", root], env=project.env, capture_output=True, check=True)
    settings = (root / "tarn.yml").read_text()
    demo = Project(project.binary, root)
    outcomes = []
    with RealModel() as model:
        demo.write("tarn.yml", f"{settings}llm: {json.dumps(model.settings(max_tokens=200))}\n")
        demo.run()
        for question, reference in QUESTIONS.items():
            command = demo.command("ask", question, "--as", "analyst", "--json")
            result = subprocess.run(command, env=demo.env, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                assert "the model wrote no SQL that runs" in result.stderr or "finds no answer" in result.stderr
                outcomes.append(("no answer", question, result.stderr))
                continue
            answer = json.loads(result.stdout)
            is_right = has_the_answer(answer["rows"], demo.rows(reference))
            outcomes.append(("right" if is_right else "wrong", question, f"{answer['attempts']}: {answer['sql']}"))
    with capsys.disabled():
        for outcome in outcomes:
            print(*outcome, sep=" | ")
    assert any(outcome == "right" for outcome, _, _ in outcomes)
