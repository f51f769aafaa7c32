# Alerts for a pod that is up, but does less work than it should. Load them beside alerts.yaml.
# docs/guides/monitoring.md says what to do about each.
groups:
  - name: runagain-capacity
    rules:
      # Clean exits are restarted at once and never counted as failures, so nothing else shows this.
      # Prometheus 3 spells the bucket "1.0".
      - alert: RunagainExitingQuickly
        expr: sum without (le, outcome) (rate(runagain_run_duration_seconds_bucket{outcome="clean",le=~"1|1.0"}[5m])) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.instance }} has {{ $value | printf "%.1f" }} clean runs a second that last under a second'

      # An instance that has failed for good stays down until somebody starts it, and the pod may still read Running.
      - alert: RunagainInstanceFailed
        expr: runagain_failed_instances > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has given up on {{ $value }} of the instances of {{ $labels.program }}"

      - record: program:runagain_instances:down
        expr: sum without (detail) (runagain_instances{detail=~"backoff|waiting-for"})

      # Averaged, because an instance that keeps failing is running for a moment at each retry.
      - alert: RunagainPoolUnderStrength
        expr: avg_over_time(program:runagain_instances:down[5m]) / sum without (detail) (runagain_instances) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has over a tenth of the instances of {{ $labels.program }} out of work"

      # A burst also raises the backlog, but only for the length of the window, which is shorter than `for`.
      - alert: RunagainBacklogGrowingAtMax
        expr: delta(runagain_backlog[10m]) > 0 and runagain_wanted_instances >= runagain_max_instances
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot grow {{ $labels.program }} further, and its backlog keeps rising"

      # The backlog's series is absent while its source cannot be read. The pool then keeps its size.
      - alert: RunagainBacklogUnreadable
        expr: runagain_wanted_instances unless runagain_backlog
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot read the backlog of {{ $labels.program }}"

      # Only a scheduled program has runagain_skipped_runs_total. The three windows suit schedules that fire every few
      # minutes, hourly and daily. Unlike increase(), changes() does not extrapolate one failure into two.
      - alert: RunagainScheduleFailing
        expr: |
          runagain_skipped_runs_total and ignoring (outcome) (
            changes(runagain_program_runs_total{outcome="failed"}[30m]) >= 2
              unless ignoring (outcome) changes(runagain_program_runs_total{outcome="clean"}[30m]) > 0
            or changes(runagain_program_runs_total{outcome="failed"}[3h]) >= 2
              unless ignoring (outcome) changes(runagain_program_runs_total{outcome="clean"}[3h]) > 0
            or changes(runagain_program_runs_total{outcome="failed"}[2d]) >= 2
              unless ignoring (outcome) changes(runagain_program_runs_total{outcome="clean"}[2d]) > 0
          )
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps failing the scheduled runs of {{ $labels.program }}"

      # The second clause is for a schedule that fires too rarely to be skipped three times in an hour.
      - alert: RunagainScheduleSkipped
        expr: |
          changes(runagain_skipped_runs_total[1h]) >= 3
          or (changes(runagain_skipped_runs_total[2d]) >= 2)
            > sum without (outcome) (increase(runagain_program_runs_total[2d])) / 4
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} keeps skipping the scheduled runs of {{ $labels.program }}"

      # An example for a program that must succeed daily: change its name and the time. A new container starts at 0, so the
      # first clause looks at every pod of the workload, and the second waits until the workload has been scraped that long.
      - alert: RunagainBackupMissed
        expr: |
          time() - max by (namespace, workload, program) (
            max_over_time(runagain_program_last_clean_run_timestamp_seconds{program="backup"}[26h])
          ) > 26 * 3600
          and on (namespace, workload, program) runagain_program_last_clean_run_timestamp_seconds offset 26h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.workload }} has had no clean run of {{ $labels.program }} for 26 hours"

      - alert: RunagainLeftPaused
        expr: sum without (detail) (runagain_instances{detail="paused"}) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has had {{ $labels.program }} paused for an hour"

      - alert: RunagainRunOomKilled
        expr: increase(runagain_oom_kills_total[30m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} had a run of {{ $labels.program }} OOM-killed in the last 30 minutes"

      # Most nodes kill the whole container, and then runagain cannot count it. This rule needs kube-state-metrics.
      - alert: RunagainContainerOomKilled
        expr: |
          max by (namespace, pod, container) (increase(kube_pod_container_status_restarts_total[30m])) > 0
          and on (namespace, pod, container) kube_pod_container_status_last_terminated_reason{reason="OOMKilled"} == 1
          and on (namespace, pod, container) up{job="runagain"}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.namespace }}/{{ $labels.pod }} was OOM-killed whole in the last 30 minutes"
