# Data goes to ./lake, and the catalog is ./lake/catalog.db.
name: shop

# Every table and model takes these unless it sets its own.
defaults:
  owner: data-platform@example.com
  domain: sales

# What people look at, so that an incident can say whom it affects.
exposures:
  - {name: revenue_dashboard, type: dashboard, depends_on: [gold.revenue_trend, gold.revenue_by_tier]}
  - {name: carrier_scorecard, type: dashboard, owner: logistics@example.com, depends_on: [gold.shipping_by_carrier]}
