# Restarts inside a container leave restartCount at 0 and never show as CrashLoopBackOff. These rules stand in for
# the alerts built on those. They expect `runagain --listen PORT`, scraped by a job named "runagain".
# Scrape pods that are not ready too: those are the ones that matter here.
groups:
  - name: runagain
    rules:
      # In place of CrashLoopBackOff. The count stays up during a run that has recovered, so readiness is asked too.
      # It is asked over a window, because a run that fails after 10 s is ready for a while.
      - alert: RunagainCrashLooping
        expr: |
          runagain_consecutive_failures >= 3
          and min_over_time(runagain_ready[5m]) == 0
          unless ignoring (state) runagain_state{state="held"} == 1
        for: 6m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has failed {{ $value }} times in a row"

      # In place of a rising restartCount. Clean exits and recycles are not counted.
      - alert: RunagainFailingOften
        expr: increase(runagain_runs_total{outcome="failed"}[30m]) > 5
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has had more than 5 failed runs in 30 minutes"

      # The pod reads Running, yet does no work and never will. A successful hold stays ready.
      - alert: RunagainHeldAfterFailure
        expr: runagain_ready == 0 and ignoring (state) runagain_state{state="held"} == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} has given up and is idle"

      - alert: RunagainRunsHanging
        expr: increase(runagain_hung_runs_total[30m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} had a run ended as hung in the last 30 minutes"

      # Averaged, so that a container that keeps giving up and coming back is caught as well.
      - alert: RunagainDown
        expr: avg_over_time(up{job="runagain"}[5m]) < 0.5
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} fails most scrapes"

      - alert: RunagainAbsent
        expr: absent(up{job="runagain"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No runagain is being scraped
