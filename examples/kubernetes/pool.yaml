# Four consumers in each pod, each supervised on its own. The image is Dockerfile.example's `consumer`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pool
spec:
  replicas: 2
  strategy:
    # No old pod goes until a new one is ready.
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { app: pool }
  template:
    metadata:
      labels: { app: pool }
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
            - { name: RUNAGAIN_INSTANCES, value: "4" }
            # Each line of `kubectl logs` begins with its instance, as in "main:2 | ".
            - { name: RUNAGAIN_PREFIX, value: "true" }
            # While Redis is down, wait for it instead of using up the retries.
            - { name: RUNAGAIN_WAIT_FOR, value: "redis://redis" }
            - { name: RUNAGAIN_LISTEN, value: "7826" }
            # A size is for each run: four times this, and runagain itself, fit in the limit. "80%" would be shared by all.
            - { name: RUNAGAIN_MAX_MEMORY, value: 96Mi }
            # An evicted pod that exits 0 is recorded as Succeeded.
            - { name: RUNAGAIN_STOP_EXIT_CODE, value: "143" }
          ports:
            - { name: runagain, containerPort: 7826 }
          livenessProbe:
            httpGet: { path: /livez, port: runagain }
            timeoutSeconds: 3
          # Ready across clean restarts, and not ready while any instance is failing.
          readinessProbe:
            httpGet: { path: /readyz, port: runagain }
            periodSeconds: 2
          resources:
            requests: { cpu: 400m, memory: 256Mi }
            limits: { memory: 512Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            # For `runagain logs`. Without it the kept output goes to /dev/shm, which counts as memory.
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
