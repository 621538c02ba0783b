# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 5m
tests:
  - name: runs that stop or fail
    interval: 5m
    input_series:
      - {series: 'tarn_last_run_timestamp_seconds{project="stopped"}', values: 0+0x400}
      - {series: 'tarn_last_success_timestamp_seconds{project="stopped"}', values: 0+0x400}
      - {series: 'tarn_last_run_timestamp_seconds{project="failing"}', values: 0+300x400}
      - {series: 'tarn_last_success_timestamp_seconds{project="failing"}', values: 0+0x400}
      - {series: 'tarn_last_run_timestamp_seconds{project="never"}', values: 0+300x400}
      - {series: 'tarn_alerts_waiting{project="failing", receiver="slack"}', values: 0 2+0x10}
    alert_rule_test:
      - {alertname: TarnNotRunning, eval_time: 24h}
      - alertname: TarnNotRunning
        eval_time: 26h
        exp_alerts:
          - exp_labels: {project: stopped, severity: critical}
            exp_annotations: {summary: stopped has not run for 1d 2h 0m 0s}
      - {alertname: TarnRunsFailing, eval_time: 10m}
      - alertname: TarnRunsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {project: failing, severity: critical}
            exp_annotations: {summary: A step failed in the last run of failing}
          - exp_labels: {project: never, severity: critical}
            exp_annotations: {summary: A step failed in the last run of never}
      - {alertname: TarnAlertsUndelivered, eval_time: 15m}
      - alertname: TarnAlertsUndelivered
        eval_time: 20m
        exp_alerts:
          - exp_labels: {project: failing, receiver: slack, severity: warning}
            exp_annotations: {summary: slack has not taken 2 alerts}

  - name: a table that is held after ten minutes, beside one that is well
    interval: 5m
    input_series:
      - {series: 'tarn_table_info{table="silver.a", owner="ann", runbook="a.md"}', values: 1+0x60}
      - {series: 'tarn_table_held{table="silver.a", owner="ann"}', values: 0 0 1+0x58}
      - {series: 'tarn_incident_open{table="silver.a", owner="ann"}', values: 0 0 1+0x58}
      - {series: 'tarn_table_current_as_of_timestamp_seconds{table="silver.a", owner="ann"}', values: 0 300+0x59}
      - {series: 'tarn_slo_freshness_seconds{table="silver.a", owner="ann"}', values: 900+0x60}
      - {series: 'tarn_table_completeness_ratio{table="silver.a", owner="ann"}', values: 1 1 0.5+0x58}
      - {series: 'tarn_slo_completeness_ratio{table="silver.a", owner="ann"}', values: 0.99+0x60}
      - {series: 'tarn_slo_error_budget_left_ratio{table="silver.a", owner="ann", slo="freshness"}', values: 1 0.25 0.125}
      - {series: 'tarn_table_info{table="silver.b"}', values: 1+0x60}
      - {series: 'tarn_table_held{table="silver.b"}', values: 0+0x60}
      - {series: 'tarn_incident_open{table="silver.b"}', values: 0+0x60}
      - {series: 'tarn_table_current_as_of_timestamp_seconds{table="silver.b"}', values: 0+300x60}
      - {series: 'tarn_slo_freshness_seconds{table="silver.b"}', values: 900+0x60}
    alert_rule_test:
      - {alertname: TarnTableHeld, eval_time: 10m}
      - alertname: TarnTableHeld
        eval_time: 15m
        exp_alerts:
          - exp_labels: &critical {table: silver.a, owner: ann, runbook: a.md, severity: critical}
            exp_annotations: {summary: A gate holds silver.a, runbook_url: a.md}
      - {alertname: TarnTableIncomplete, eval_time: 10m}
      - alertname: TarnTableIncomplete
        eval_time: 15m
        exp_alerts:
          - exp_labels: *critical
            exp_annotations: {summary: silver.a has 50% of its source's rows, runbook_url: a.md}
      - {alertname: TarnTableStale, eval_time: 25m}
      - alertname: TarnTableStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: *critical
            exp_annotations: {summary: silver.a is behind its freshness SLO, runbook_url: a.md}
      - {alertname: TarnIncidentUnresolved, eval_time: 4h}
      - alertname: TarnIncidentUnresolved
        eval_time: 4h10m
        exp_alerts:
          - exp_labels: {table: silver.a, owner: ann, runbook: a.md, severity: warning}
            exp_annotations: {summary: silver.a has had an incident for four hours, runbook_url: a.md}
      - {alertname: TarnErrorBudgetLow, eval_time: 5m}
      - alertname: TarnErrorBudgetLow
        eval_time: 10m
        exp_alerts:
          - exp_labels: {table: silver.a, owner: ann, slo: freshness, severity: warning}
            exp_annotations: {summary: silver.a has 12.5% of its freshness budget left}

  - name: small files matter only in numbers
    interval: 5m
    input_series:
      - {series: 'tarn_table_small_file_ratio{table="silver.many"}', values: 0.75+0x20}
      - {series: 'tarn_table_small_files{table="silver.many"}', values: 3000+0x20}
      - {series: 'tarn_table_small_file_ratio{table="silver.few"}', values: 1+0x20}
      - {series: 'tarn_table_small_files{table="silver.few"}', values: 3+0x20}
    alert_rule_test:
      - alertname: TarnSmallFiles
        eval_time: 1h
        exp_alerts:
          - exp_labels: {table: silver.many, severity: info}
            exp_annotations: {summary: 75% of the files of silver.many are small}
