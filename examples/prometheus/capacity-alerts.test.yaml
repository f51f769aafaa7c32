# promtool test rules capacity-alerts.test.yaml
# Samples are a minute apart. Each case has series that must fire beside series that must not.
rule_files:
  - capacity-alerts.yaml

tests:
  - name: a storm of quick clean exits, but not a burst, a few, longer runs or failures
    interval: 1m
    input_series:
      - { series: 'runagain_run_duration_seconds_bucket{instance="storm",outcome="clean",le="1"}', values: 0+600x20 }
      - {
          series: 'runagain_run_duration_seconds_bucket{instance="storm-on-3",outcome="clean",le="1.0"}',
          values: 0+120x20,
        }
      - {
          series: 'runagain_run_duration_seconds_bucket{instance="burst",outcome="clean",le="1"}',
          values: 0+600x3 1800x17,
        }
      - { series: 'runagain_run_duration_seconds_bucket{instance="few",outcome="clean",le="1"}', values: 0+10x20 }
      - { series: 'runagain_run_duration_seconds_bucket{instance="longer",outcome="clean",le="1"}', values: 0x20 }
      - { series: 'runagain_run_duration_seconds_bucket{instance="longer",outcome="clean",le="15"}', values: 0+600x20 }
      - { series: 'runagain_run_duration_seconds_bucket{instance="failing",outcome="failed",le="1"}', values: 0+600x20 }
    alert_rule_test:
      - { alertname: RunagainExitingQuickly, eval_time: 9m, exp_alerts: [] }
      - alertname: RunagainExitingQuickly
        eval_time: 15m
        exp_alerts:
          - exp_labels: { instance: storm, severity: warning }
            exp_annotations: { summary: storm has 10.0 clean runs a second that last under a second }
          - exp_labels: { instance: storm-on-3, severity: warning }
            exp_annotations: { summary: storm-on-3 has 2.0 clean runs a second that last under a second }

  - name: instances that keep failing or wait for an outage, but not a short spell or one in a hundred
    interval: 1m
    input_series:
      - { series: 'runagain_instances{instance="a",program="failing",detail="running"}', values: 7x30 }
      - { series: 'runagain_instances{instance="a",program="failing",detail="backoff"}', values: 1x30 }
      - {
          series: 'runagain_instances{instance="a",program="retrying",detail="running"}',
          values: 3 3 3 3 4 3 3 3 3 4 3 3 3 3 4 3,
        }
      - {
          series: 'runagain_instances{instance="a",program="retrying",detail="backoff"}',
          values: 1 1 1 1 0 1 1 1 1 0 1 1 1 1 0 1,
        }
      - { series: 'runagain_instances{instance="a",program="outage",detail="running"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="outage",detail="waiting-for"}', values: 4x30 }
      - { series: 'runagain_instances{instance="a",program="recovered",detail="running"}', values: 0x3 4x27 }
      - { series: 'runagain_instances{instance="a",program="recovered",detail="backoff"}', values: 4x3 0x27 }
      - { series: 'runagain_instances{instance="a",program="large",detail="running"}', values: 99x30 }
      - { series: 'runagain_instances{instance="a",program="large",detail="backoff"}', values: 1x30 }
    alert_rule_test:
      - { alertname: RunagainPoolUnderStrength, eval_time: 9m, exp_alerts: [] }
      - alertname: RunagainPoolUnderStrength
        eval_time: 15m
        exp_alerts:
          - exp_labels: { instance: a, program: failing, severity: warning }
            exp_annotations: { summary: a has over a tenth of the instances of failing out of work }
          - exp_labels: { instance: a, program: retrying, severity: warning }
            exp_annotations: { summary: a has over a tenth of the instances of retrying out of work }
          - exp_labels: { instance: a, program: outage, severity: warning }
            exp_annotations: { summary: a has over a tenth of the instances of outage out of work }

  - name: instances that gave up, but not those that finished their work or were started again
    interval: 1m
    input_series:
      - { series: 'runagain_failed_instances{instance="a",program="gave-up"}', values: 2x10 }
      - { series: 'runagain_failed_instances{instance="a",program="mended"}', values: 1 0x9 }
      - { series: 'runagain_failed_instances{instance="a",program="done"}', values: 0x10 }
      - { series: 'runagain_instances{instance="a",program="done",detail="finished"}', values: 2x10 }
    alert_rule_test:
      - { alertname: RunagainInstanceFailed, eval_time: 0m, exp_alerts: [] }
      - alertname: RunagainInstanceFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: { instance: a, program: gave-up, severity: critical }
            exp_annotations: { summary: "a has given up on 2 of the instances of gave-up" }

  - name: a backlog that rises at the maximum, but not one that drains, stays level or has room to grow
    interval: 1m
    input_series:
      - { series: 'runagain_backlog{instance="a",program="behind"}', values: 100+50x30 }
      - { series: 'runagain_wanted_instances{instance="a",program="behind"}', values: 8x30 }
      - { series: 'runagain_max_instances{instance="a",program="behind"}', values: 8x30 }
      - { series: 'runagain_backlog{instance="a",program="burst"}', values: 0x2 9000-100x27 }
      - { series: 'runagain_wanted_instances{instance="a",program="burst"}', values: 0x2 8x27 }
      - { series: 'runagain_max_instances{instance="a",program="burst"}', values: 8x30 }
      - { series: 'runagain_backlog{instance="a",program="level"}', values: 500x30 }
      - { series: 'runagain_wanted_instances{instance="a",program="level"}', values: 8x30 }
      - { series: 'runagain_max_instances{instance="a",program="level"}', values: 8x30 }
      - { series: 'runagain_backlog{instance="a",program="growing"}', values: 1+1x30 }
      - { series: 'runagain_wanted_instances{instance="a",program="growing"}', values: 1+1x30 }
      - { series: 'runagain_max_instances{instance="a",program="growing"}', values: 64x30 }
    alert_rule_test:
      - { alertname: RunagainBacklogGrowingAtMax, eval_time: 14m, exp_alerts: [] }
      - alertname: RunagainBacklogGrowingAtMax
        eval_time: 20m
        exp_alerts:
          - exp_labels: { instance: a, program: behind, severity: warning }
            exp_annotations: { summary: "a cannot grow behind further, and its backlog keeps rising" }

  - name: a source that stays unreadable, but not one that comes back
    interval: 1m
    input_series:
      - { series: 'runagain_backlog{instance="a",program="blind"}', values: 3 stale }
      - { series: 'runagain_wanted_instances{instance="a",program="blind"}', values: 3x15 }
      - { series: 'runagain_max_instances{instance="a",program="blind"}', values: 8x15 }
      - { series: 'runagain_backlog{instance="a",program="back"}', values: 3 stale _x4 3x9 }
      - { series: 'runagain_wanted_instances{instance="a",program="back"}', values: 3x15 }
      - { series: 'runagain_max_instances{instance="a",program="back"}', values: 8x15 }
    alert_rule_test:
      - { alertname: RunagainBacklogUnreadable, eval_time: 9m, exp_alerts: [] }
      - alertname: RunagainBacklogUnreadable
        eval_time: 12m
        exp_alerts:
          - exp_labels: { instance: a, program: blind, severity: warning }
            exp_annotations: { summary: "a cannot read the backlog of blind" }

  - name: a frequent schedule that fails or is skipped, but not once, or a program with no schedule
    interval: 1m
    input_series:
      - { series: 'runagain_program_runs_total{instance="a",program="broken",outcome="clean"}', values: 0+1x5 5x54 }
      - { series: 'runagain_program_runs_total{instance="a",program="broken",outcome="failed"}', values: 0x5 1+1x54 }
      - { series: 'runagain_skipped_runs_total{instance="a",program="broken"}', values: 0x60 }
      - { series: 'runagain_program_runs_total{instance="a",program="slow",outcome="clean"}', values: 0+1x60 }
      - { series: 'runagain_program_runs_total{instance="a",program="slow",outcome="failed"}', values: 0x60 }
      - { series: 'runagain_skipped_runs_total{instance="a",program="slow"}', values: 0+1x60 }
      - { series: 'runagain_program_runs_total{instance="a",program="once",outcome="clean"}', values: 0+1x60 }
      - { series: 'runagain_program_runs_total{instance="a",program="once",outcome="failed"}', values: 0x20 1x39 }
      - { series: 'runagain_skipped_runs_total{instance="a",program="once"}', values: 0x20 1x39 }
      - { series: 'runagain_program_runs_total{instance="a",program="flaky",outcome="clean"}', values: 0+1x60 }
      - { series: 'runagain_program_runs_total{instance="a",program="flaky",outcome="failed"}', values: 0+1x60 }
      - { series: 'runagain_skipped_runs_total{instance="a",program="flaky"}', values: 0x60 }
      - { series: 'runagain_program_runs_total{instance="a",program="worker",outcome="clean"}', values: 0x60 }
      - { series: 'runagain_program_runs_total{instance="a",program="worker",outcome="failed"}', values: 0+1x60 }
    alert_rule_test:
      - { alertname: RunagainScheduleFailing, eval_time: 20m, exp_alerts: [] }
      - alertname: RunagainScheduleFailing
        eval_time: 40m
        exp_alerts:
          - exp_labels: { instance: a, program: broken, severity: warning }
            exp_annotations: { summary: "a keeps failing the scheduled runs of broken" }
      - { alertname: RunagainScheduleSkipped, eval_time: 1m, exp_alerts: [] }
      - alertname: RunagainScheduleSkipped
        eval_time: 40m
        exp_alerts:
          - exp_labels: { instance: a, program: slow, severity: warning }
            exp_annotations: { summary: "a keeps skipping the scheduled runs of slow" }

  - name: an hourly schedule that fails or is skipped, but not one that has recovered
    interval: 5m
    input_series:
      - { series: 'runagain_program_runs_total{instance="a",program="broken",outcome="clean"}', values: 0x60 }
      - {
          series: 'runagain_program_runs_total{instance="a",program="broken",outcome="failed"}',
          values: 0x11 1x11 2x11 3x24,
        }
      - { series: 'runagain_skipped_runs_total{instance="a",program="broken"}', values: 0x60 }
      - { series: 'runagain_program_runs_total{instance="a",program="recovered",outcome="clean"}', values: 0x35 1x24 }
      - {
          series: 'runagain_program_runs_total{instance="a",program="recovered",outcome="failed"}',
          values: 0x11 1x11 2x36,
        }
      - { series: 'runagain_skipped_runs_total{instance="a",program="recovered"}', values: 0x60 }
      - { series: 'runagain_program_runs_total{instance="a",program="slow",outcome="clean"}', values: 0x17 1x23 2x18 }
      - { series: 'runagain_program_runs_total{instance="a",program="slow",outcome="failed"}', values: 0x60 }
      - { series: 'runagain_skipped_runs_total{instance="a",program="slow"}', values: 0x11 1x23 2x24 }
    alert_rule_test:
      - { alertname: RunagainScheduleFailing, eval_time: 90m, exp_alerts: [] }
      - alertname: RunagainScheduleFailing
        eval_time: 210m
        exp_alerts:
          - exp_labels: { instance: a, program: broken, severity: warning }
            exp_annotations: { summary: "a keeps failing the scheduled runs of broken" }
      - { alertname: RunagainScheduleSkipped, eval_time: 150m, exp_alerts: [] }
      - alertname: RunagainScheduleSkipped
        eval_time: 210m
        exp_alerts:
          - exp_labels: { instance: a, program: slow, severity: warning }
            exp_annotations: { summary: "a keeps skipping the scheduled runs of slow" }

  - name: a daily schedule that has failed twice
    interval: 5m
    input_series:
      - { series: 'runagain_program_runs_total{instance="a",program="nightly",outcome="clean"}', values: 0x320 }
      - {
          series: 'runagain_program_runs_total{instance="a",program="nightly",outcome="failed"}',
          values: 0x11 1x287 2x20,
        }
      - { series: 'runagain_skipped_runs_total{instance="a",program="nightly"}', values: 0x320 }
    alert_rule_test:
      - { alertname: RunagainScheduleFailing, eval_time: 24h, exp_alerts: [] }
      - alertname: RunagainScheduleFailing
        eval_time: 26h
        exp_alerts:
          - exp_labels: { instance: a, program: nightly, severity: warning }
            exp_annotations: { summary: "a keeps failing the scheduled runs of nightly" }

  - name: a pause of an hour, but not a shorter one
    interval: 1m
    input_series:
      - { series: 'runagain_instances{instance="a",program="forgotten",detail="paused"}', values: 2x70 }
      - { series: 'runagain_instances{instance="a",program="resumed",detail="paused"}', values: 4x40 0x30 }
      - { series: 'runagain_instances{instance="a",program="working",detail="paused"}', values: 0x70 }
      - { series: 'runagain_instances{instance="a",program="working",detail="running"}', values: 4x70 }
    alert_rule_test:
      - { alertname: RunagainLeftPaused, eval_time: 59m, exp_alerts: [] }
      - alertname: RunagainLeftPaused
        eval_time: 65m
        exp_alerts:
          - exp_labels: { instance: a, program: forgotten, severity: warning }
            exp_annotations: { summary: a has had forgotten paused for an hour }

  - name: a new OOM kill of a run, but not an old one
    interval: 1m
    input_series:
      - { series: 'runagain_oom_kills_total{instance="a",program="new"}', values: 0x4 1x40 }
      - { series: 'runagain_oom_kills_total{instance="a",program="old"}', values: 3x45 }
    alert_rule_test:
      - alertname: RunagainRunOomKilled
        eval_time: 6m
        exp_alerts:
          - exp_labels: { instance: a, program: new, severity: warning }
            exp_annotations: { summary: a had a run of new OOM-killed in the last 30 minutes }
      - { alertname: RunagainRunOomKilled, eval_time: 40m, exp_alerts: [] }

  - name: a new OOM kill of a container, but not an old one, another ending or somebody else's container
    interval: 1m
    input_series:
      - {
          series: 'kube_pod_container_status_restarts_total{namespace="shop",pod="new",container="c"}',
          values: 0x4 1x40,
        }
      - {
          series: 'kube_pod_container_status_last_terminated_reason{namespace="shop",pod="new",container="c",reason="OOMKilled"}',
          values: 1x45,
        }
      - { series: 'up{job="runagain",namespace="shop",pod="new",container="c"}', values: 1x45 }
      - { series: 'kube_pod_container_status_restarts_total{namespace="shop",pod="old",container="c"}', values: 1x45 }
      - {
          series: 'kube_pod_container_status_last_terminated_reason{namespace="shop",pod="old",container="c",reason="OOMKilled"}',
          values: 1x45,
        }
      - { series: 'up{job="runagain",namespace="shop",pod="old",container="c"}', values: 1x45 }
      - {
          series: 'kube_pod_container_status_restarts_total{namespace="shop",pod="crashed",container="c"}',
          values: 0x4 1x40,
        }
      - {
          series: 'kube_pod_container_status_last_terminated_reason{namespace="shop",pod="crashed",container="c",reason="Error"}',
          values: 1x45,
        }
      - { series: 'up{job="runagain",namespace="shop",pod="crashed",container="c"}', values: 1x45 }
      - {
          series: 'kube_pod_container_status_restarts_total{namespace="shop",pod="foreign",container="c"}',
          values: 0x4 1x40,
        }
      - {
          series: 'kube_pod_container_status_last_terminated_reason{namespace="shop",pod="foreign",container="c",reason="OOMKilled"}',
          values: 1x45,
        }
      - { series: 'up{job="other",namespace="shop",pod="foreign",container="c"}', values: 1x45 }
    alert_rule_test:
      - alertname: RunagainContainerOomKilled
        eval_time: 6m
        exp_alerts:
          - exp_labels: { namespace: shop, pod: new, container: c, severity: warning }
            exp_annotations: { summary: shop/new was OOM-killed whole in the last 30 minutes }
      - { alertname: RunagainContainerOomKilled, eval_time: 40m, exp_alerts: [] }

  - name: a backup that has not succeeded for 26 hours, but not one that an earlier pod did, a new one or another program
    interval: 1m
    input_series:
      - series: 'runagain_program_last_clean_run_timestamp_seconds{namespace="shop",workload="late",pod="a",program="backup"}'
        values: 0x59 3600x1700
      - series: 'runagain_program_last_clean_run_timestamp_seconds{namespace="shop",workload="never",pod="b",program="backup"}'
        values: 0x1760
      - series: 'runagain_program_last_clean_run_timestamp_seconds{namespace="shop",workload="moved",pod="c",program="backup"}'
        values: 0x1499 90000x60
      - series: 'runagain_program_last_clean_run_timestamp_seconds{namespace="shop",workload="moved",pod="d",program="backup"}'
        values: _x1560 0x200
      - series: 'runagain_program_last_clean_run_timestamp_seconds{namespace="shop",workload="new",pod="e",program="backup"}'
        values: _x1000 0x760
      - series: 'runagain_program_last_clean_run_timestamp_seconds{namespace="shop",workload="other",pod="f",program="mail"}'
        values: 0x1760
    alert_rule_test:
      - { alertname: RunagainBackupMissed, eval_time: 25h, exp_alerts: [] }
      - alertname: RunagainBackupMissed
        eval_time: 28h
        exp_alerts:
          - exp_labels: { namespace: shop, workload: late, program: backup, severity: warning }
            exp_annotations: { summary: shop/late has had no clean run of backup for 26 hours }
          - exp_labels: { namespace: shop, workload: never, program: backup, severity: warning }
            exp_annotations: { summary: shop/never has had no clean run of backup for 26 hours }
