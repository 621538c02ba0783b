# Alert rules for tarn's metrics. The file that a run writes stands still when runs stop, so ages are taken from time().
groups:
  - name: tarn
    rules:
      - alert: TarnNotRunning
        expr: time() - tarn_last_run_timestamp_seconds > 25 * 3600 # set this a little above your schedule
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.project }} has not run for {{ $value | humanizeDuration }}"

      - alert: TarnRunsFailing
        expr: tarn_last_run_timestamp_seconds unless tarn_last_run_timestamp_seconds == tarn_last_success_timestamp_seconds
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "A step failed in the last run of {{ $labels.project }}"

      - alert: TarnAlertsUndelivered
        expr: tarn_alerts_waiting > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.receiver }} has not taken {{ $value }} alerts"

      - alert: TarnTableStale
        expr: (time() - tarn_table_current_as_of_timestamp_seconds > tarn_slo_freshness_seconds) * ignoring (runbook) group_left (runbook) tarn_table_info
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.table }} is behind its freshness SLO"
          runbook_url: "{{ $labels.runbook }}"

      - alert: TarnTableIncomplete
        expr: (tarn_table_completeness_ratio < tarn_slo_completeness_ratio - 1e-15) * ignoring (runbook) group_left (runbook) tarn_table_info
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.table }} has {{ $value | humanizePercentage }} of its source's rows"
          runbook_url: "{{ $labels.runbook }}"

      - alert: TarnTableHeld
        expr: (tarn_table_held == 1) * ignoring (runbook) group_left (runbook) tarn_table_info
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A gate holds {{ $labels.table }}"
          runbook_url: "{{ $labels.runbook }}"

      - alert: TarnIncidentUnresolved
        expr: (tarn_incident_open == 1) * ignoring (runbook) group_left (runbook) tarn_table_info
        for: 4h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} has had an incident for four hours"
          runbook_url: "{{ $labels.runbook }}"

      - alert: TarnErrorBudgetLow
        expr: tarn_slo_error_budget_left_ratio < 0.25
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.table }} has {{ $value | humanizePercentage }} of its {{ $labels.slo }} budget left"

      - alert: TarnSmallFiles
        expr: tarn_table_small_file_ratio > 0.5 and tarn_table_small_files > 1000
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the files of {{ $labels.table }} are small"
