description: One row a parcel, from the carriers' daily files.
owner: logistics@example.com
domain: logistics
source:
  path: landing/shipments
  format: csv
key: [order_id]

# Columns that a carrier adds, such as `co2_grams`, are taken in as they come.
schema:
  - {name: order_id, type: long, required: true}
  - {name: carrier, type: string, required: true}
  - {name: shipped_at, type: timestamp, required: true}
  - {name: weight_kg, type: "decimal(8,2)", required: true}

# One carrier's bad day holds nothing back, but it breaches the SLO, which opens an incident.
max_rejected: 30%
slo: {completeness: 99.5%}

checks:
  - max(weight_kg) < 100
