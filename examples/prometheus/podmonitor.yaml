# For the Prometheus Operator. It scrapes every pod that has a container port named `runagain`, ready or not.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: runagain
  # Add the labels that your Prometheus asks for in its podMonitorSelector.
spec:
  namespaceSelector: { any: true }
  selector: {}
  podMetricsEndpoints:
    - port: runagain
      interval: 15s
      relabelings:
        # The alerts look for this job, and name a pod by its `instance`.
        - { action: replace, targetLabel: job, replacement: runagain }
        - action: replace
          sourceLabels: [__meta_kubernetes_namespace, __meta_kubernetes_pod_name]
          separator: /
          targetLabel: instance
        # The dashboard groups pods by `workload`. A Deployment's name is its ReplicaSet's, without the last part.
        - { action: replace, sourceLabels: [__meta_kubernetes_pod_controller_name], targetLabel: workload }
        - action: replace
          sourceLabels: [__meta_kubernetes_pod_controller_kind, __meta_kubernetes_pod_controller_name]
          regex: ReplicaSet;(.+)-[^-]+
          targetLabel: workload
