description: One row an order, as it now stands in the shop's database.
source:
  path: landing/orders
  format: debezium
key: [order_id]

# The contract. An event that breaks it goes to quarantine.orders. `channel` and `items` are left to inference.
schema:
  - {name: order_id, type: long, required: true}
  - {name: customer_id, type: long, required: true}
  - name: status
    type: string
    required: true
    constraints: {one_of: [placed, paid, shipped, delivered, cancelled, refunded]}
  - {name: amount, type: "decimal(10,2)", required: true, constraints: {min: 0}, description: "In euros, with tax"}
  - {name: country, type: string, constraints: {one_of: [US, CA, GB, DE, FR]}}
  # Debezium writes a Postgres timestamp as a count of microseconds.
  - {name: placed_at, type: timestamp, encoding: epoch_micros, required: true}

partition_by: ["day(placed_at)"]
sort_by: [order_id]
slo: {freshness: 28h, completeness: 99.9%}

# A batch that fails one of these is held back from silver and gold.
checks:
  - row_count > 0
  - missing_count(customer_id) = 0
  - max(amount) < 100000
