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
      - { series: 'runagain_instances{instance="a",program="failing",detail="held"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="failing",outcome="clean"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="failing",outcome="failed"}', values: 0+1x30 }
      - {
          series: 'runagain_instances{instance="a",program="retrying",detail="running"}',
          values: 3 3 3 3 4 3 3 3 3 4 3 3 3 3 4 3,
        }
      - {
          series: 'runagain_instances{instance="a",program="retrying",detail="backoff"}',
          values: 1 1 1 1 0 1 1 1 1 0 1 1 1 1 0 1,
        }
      - { series: 'runagain_instances{instance="a",program="retrying",detail="held"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="retrying",outcome="clean"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="retrying",outcome="failed"}', values: 0+1x30 }
      - { series: 'runagain_instances{instance="a",program="outage",detail="running"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="outage",detail="waiting-for"}', values: 4x30 }
      - { series: 'runagain_instances{instance="a",program="outage",detail="held"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="outage",outcome="clean"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="outage",outcome="failed"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="recovered",detail="running"}', values: 0x3 4x27 }
      - { series: 'runagain_instances{instance="a",program="recovered",detail="backoff"}', values: 4x3 0x27 }
      - { series: 'runagain_instances{instance="a",program="recovered",detail="held"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="recovered",outcome="clean"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="recovered",outcome="failed"}', values: 8x30 }
      - { series: 'runagain_instances{instance="a",program="large",detail="running"}', values: 99x30 }
      - { series: 'runagain_instances{instance="a",program="large",detail="backoff"}', values: 1x30 }
      - { series: 'runagain_instances{instance="a",program="large",detail="held"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="large",outcome="clean"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="large",outcome="failed"}', values: 0+1x30 }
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

  - name: instances that gave up, but not those that finished their work, or a pause
    interval: 1m
    input_series:
      - { series: 'runagain_instances{instance="a",program="held",detail="running"}', values: 3x30 }
      - { series: 'runagain_instances{instance="a",program="held",detail="backoff"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="held",detail="held"}', values: 1x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="held",outcome="clean"}', values: 50+10x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="held",outcome="failed"}', values: 6x30 }
      - { series: 'runagain_instances{instance="a",program="gave-up",detail="running"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="gave-up",detail="backoff"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="gave-up",detail="finished"}', values: 1x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="gave-up",outcome="clean"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="gave-up",outcome="failed"}', values: 4x30 }
      - { series: 'runagain_instances{instance="a",program="done",detail="running"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="done",detail="backoff"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="done",detail="finished"}', values: 2x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="done",outcome="clean"}', values: 20x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="done",outcome="failed"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="done-on-retry",detail="running"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="done-on-retry",detail="backoff"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="done-on-retry",detail="held"}', values: 2x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="done-on-retry",outcome="clean"}', values: 2x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="done-on-retry",outcome="failed"}', values: 1x30 }
      - { series: 'runagain_instances{instance="a",program="paused",detail="running"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="paused",detail="backoff"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="paused",detail="held"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="paused",outcome="clean"}', values: 0x30 }
      - { series: 'runagain_program_runs_total{instance="a",program="paused",outcome="failed"}', values: 0x30 }
      - { series: 'runagain_instances{instance="a",program="paused",detail="paused"}', values: 4x30 }
    alert_rule_test:
      - alertname: RunagainPoolUnderStrength
        eval_time: 15m
        exp_alerts:
          - exp_labels: { instance: a, program: held, severity: warning }
            exp_annotations: { summary: a has over a tenth of the instances of held out of work }
          - exp_labels: { instance: a, program: gave-up, severity: warning }
            exp_annotations: { summary: a has over a tenth of the instances of gave-up out of work }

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
