# promtool test rules alerts.test.yaml
# Samples are a minute apart. Each case has instances that must fire beside instances that must not.
rule_files:
  - alerts.yaml

tests:
  - name: a crash loop, but not two failures, a run that recovered or a hold
    interval: 1m
    input_series:
      - { series: 'runagain_consecutive_failures{instance="looping"}', values: 3+1x20 }
      - { series: 'runagain_ready{instance="looping"}', values: 0x20 }
      - { series: 'runagain_state{instance="looping",state="held"}', values: 0x20 }
      - { series: 'runagain_consecutive_failures{instance="slow"}', values: 3 3 3 4 4 4 5 5 5 6 6 }
      - { series: 'runagain_ready{instance="slow"}', values: 0 1 1 0 1 1 0 1 1 0 1 }
      - { series: 'runagain_consecutive_failures{instance="twice"}', values: 2x20 }
      - { series: 'runagain_ready{instance="twice"}', values: 0x20 }
      - { series: 'runagain_consecutive_failures{instance="recovered"}', values: 3x20 }
      - { series: 'runagain_ready{instance="recovered"}', values: 0 1x19 }
      - { series: 'runagain_consecutive_failures{instance="held"}', values: 6x20 }
      - { series: 'runagain_ready{instance="held"}', values: 0x20 }
      - { series: 'runagain_state{instance="held",state="held"}', values: 1x20 }
    alert_rule_test:
      - { alertname: RunagainCrashLooping, eval_time: 5m, exp_alerts: [] }
      - alertname: RunagainCrashLooping
        eval_time: 7m
        exp_alerts:
          - exp_labels: { instance: looping, severity: critical }
            exp_annotations: { summary: looping has failed 10 times in a row }
          - exp_labels: { instance: slow, severity: critical }
            exp_annotations: { summary: slow has failed 5 times in a row }

  - name: frequent failures, but not rare ones, clean exits or recycles
    interval: 1m
    input_series:
      - { series: 'runagain_runs_total{instance="flaky",outcome="failed"}', values: 0+1x10 10x40 }
      - { series: 'runagain_runs_total{instance="busy",outcome="failed"}', values: 0x5 2x45 }
      - { series: 'runagain_runs_total{instance="busy",outcome="clean"}', values: 0+100x50 }
      - { series: 'runagain_runs_total{instance="busy",outcome="recycled"}', values: 0+1x50 }
    alert_rule_test:
      - alertname: RunagainFailingOften
        eval_time: 10m
        exp_alerts:
          - exp_labels: { instance: flaky, outcome: failed, severity: warning }
            exp_annotations: { summary: flaky has had more than 5 failed runs in 30 minutes }
      - { alertname: RunagainFailingOften, eval_time: 45m, exp_alerts: [] }

  - name: a failed hold, but not a successful one or a backoff
    interval: 1m
    input_series:
      - { series: 'runagain_state{instance="failed",state="held"}', values: 0 0 1x5 }
      - { series: 'runagain_ready{instance="failed"}', values: 0x7 }
      - { series: 'runagain_state{instance="succeeded",state="held"}', values: 1x7 }
      - { series: 'runagain_ready{instance="succeeded"}', values: 1x7 }
      - { series: 'runagain_state{instance="retrying",state="held"}', values: 0x7 }
      - { series: 'runagain_state{instance="retrying",state="waiting"}', values: 1x7 }
      - { series: 'runagain_ready{instance="retrying"}', values: 0x7 }
    alert_rule_test:
      - { alertname: RunagainHeldAfterFailure, eval_time: 1m, exp_alerts: [] }
      - alertname: RunagainHeldAfterFailure
        eval_time: 4m
        exp_alerts:
          - exp_labels: { instance: failed, severity: critical }
            exp_annotations: { summary: failed has given up and is idle }

  - name: a new hang, but not an old one
    interval: 1m
    input_series:
      - { series: 'runagain_hung_runs_total{instance="hung"}', values: 0x4 1x40 }
      - { series: 'runagain_hung_runs_total{instance="long-ago"}', values: 3x45 }
    alert_rule_test:
      - alertname: RunagainRunsHanging
        eval_time: 6m
        exp_alerts:
          - exp_labels: { instance: hung, severity: warning }
            exp_annotations: { summary: hung had a run ended as hung in the last 30 minutes }
      - { alertname: RunagainRunsHanging, eval_time: 40m, exp_alerts: [] }

  - name: a supervisor that is down or mostly down, but not one restart or another job
    interval: 1m
    input_series:
      - { series: 'up{job="runagain",instance="dead"}', values: 0x12 }
      - { series: 'up{job="runagain",instance="flapping"}', values: 0 0 0 1 0 0 0 1 0 0 0 1 0 }
      - { series: 'up{job="runagain",instance="restarted"}', values: 1x8 0 0 1 1 }
      - { series: 'up{job="other",instance="other"}', values: 0x12 }
    alert_rule_test:
      - { alertname: RunagainDown, eval_time: 4m, exp_alerts: [] }
      - alertname: RunagainDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: { job: runagain, instance: dead, severity: critical }
            exp_annotations: { summary: dead fails most scrapes }
          - exp_labels: { job: runagain, instance: flapping, severity: critical }
            exp_annotations: { summary: flapping fails most scrapes }

  - name: no target left
    interval: 1m
    input_series:
      - { series: 'up{job="runagain",instance="gone"}', values: 1x14 stale }
    alert_rule_test:
      - { alertname: RunagainAbsent, eval_time: 14m, exp_alerts: [] }
      - alertname: RunagainAbsent
        eval_time: 26m
        exp_alerts:
          - exp_labels: { job: runagain, severity: warning }
            exp_annotations: { summary: No runagain is being scraped }
