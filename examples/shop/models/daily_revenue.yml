description: Paid orders that were not refunded, by the day they were placed.
materialized: incremental
key: [day]
sort_by: [day]
