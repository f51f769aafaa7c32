# Consumers that exit 0 after a batch of jobs. The image is Dockerfile.example's `consumer`, whose ENTRYPOINT is runagain.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: consumer
spec:
  replicas: 3
  strategy:
    # No old pod goes until a new one is ready.
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { app: consumer }
  template:
    metadata:
      labels: { app: consumer }
    spec:
      # Longer than the longest job: runagain passes SIGTERM on, and waits.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: consumer
          image: registry.example.com/consumer:1
          env:
            - { name: REDIS_HOST, value: redis }
            - { name: JOBS_PER_RUN, value: "100" }
            - { name: RUNAGAIN_LISTEN, value: "7826" }
            # Recycle the consumer before the OOM killer takes the whole container. The rest is for runagain itself.
            - { name: RUNAGAIN_MAX_MEMORY, value: 160Mi }
            # An evicted pod that exits 0 is recorded as Succeeded.
            - { name: RUNAGAIN_STOP_EXIT_CODE, value: "143" }
          ports:
            - { name: runagain, containerPort: 7826 }
          livenessProbe:
            httpGet: { path: /livez, port: runagain }
            timeoutSeconds: 3
          # Ready across clean restarts, and not ready while the consumer is failing.
          readinessProbe:
            httpGet: { path: /readyz, port: runagain }
            periodSeconds: 2
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            # For `runagain logs`. Without it the kept output goes to /dev/shm, which counts as memory.
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
