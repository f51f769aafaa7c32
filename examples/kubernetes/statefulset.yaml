# Each worker does one batch from its own queue (worker-0, worker-1) and then holds, so the kubelet never runs it again.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: worker
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: worker }
  template:
    metadata:
      labels: { app: worker }
    spec:
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: registry.example.com/consumer:1
          env:
            - { name: REDIS_HOST, value: redis }
            - { name: QUEUE, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: JOBS_PER_RUN, value: "100" }
            - { name: RUNAGAIN_RESTART, value: on-failure }
            - { name: RUNAGAIN_HOLD, value: always }
            # Remembers a held success, so a pod that is made again does not repeat its work.
            - { name: RUNAGAIN_STATE_DIR, value: /state/runagain }
          # A held pod reads Running whatever happened. This is what shows a held failure.
          readinessProbe:
            exec:
              command: [/opt/runagain/runagain, status, --check, ready]
            timeoutSeconds: 5
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /state }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 100Mi }
