description: One row an open account.
source:
  path: landing/customers
  format: debezium
key: [customer_id]
max_rejected: 2%   # a day has few events, and now and then one has a mistyped address

schema:
  - {name: customer_id, type: long, required: true}
  - name: email
    type: string
    required: true
    tags: {confidentiality: personal}
    constraints: {pattern: '[^@ ]+@[^@ ]+'}
  - {name: country, type: string}
  - {name: tier, type: string, constraints: {one_of: [standard, plus]}}
  - {name: signed_up_at, type: timestamp, encoding: epoch_micros}
