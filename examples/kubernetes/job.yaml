# A Job that fills the queue. Passing failures are retried inside the pod; bad settings fail the whole Job at once.
# It takes its settings from a ConfigMap:
#   kubectl create configmap enqueue-settings --from-literal=COUNT=1000
apiVersion: v1
kind: ConfigMap
metadata:
  name: enqueue
data:
  runagain.yaml: |
    restart: on-failure
    maxRetries: 3
    rules:
      - name: BadConfig
        action: Fail
        onExitCodes: {operator: In, values: [64, 78]}
        exitCode: 42
  enqueue.php: |
    <?php
    $count = (int) getenv('COUNT');
    if ($count < 1) {
        fwrite(STDERR, "COUNT must be a positive number\n");
        exit(78);
    }
    $redis = new Redis();
    $redis->connect(getenv('REDIS_HOST'));
    $redis->rPush(getenv('QUEUE') ?: 'jobs', ...range(1, $count));
---
apiVersion: batch/v1
kind: Job
metadata:
  name: enqueue
spec:
  backoffLimit: 2
  podFailurePolicy:
    rules:
      # The exit code of the rule BadConfig.
      - action: FailJob
        onExitCodes: { containerName: enqueue, operator: In, values: [42] }
      - action: Ignore
        onPodConditions: [{ type: DisruptionTarget, status: "True" }]
  template:
    spec:
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: enqueue
          image: registry.example.com/consumer:1
          # `args` keeps the image's ENTRYPOINT. `command` would replace runagain.
          args: [php, /etc/enqueue/enqueue.php]
          envFrom:
            - configMapRef: { name: enqueue-settings, optional: true }
          env:
            - { name: REDIS_HOST, value: redis }
            - { name: RUNAGAIN_CONFIG, value: /etc/enqueue/runagain.yaml }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 256Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: files, mountPath: /etc/enqueue }
      volumes:
        - { name: files, configMap: { name: enqueue } }
