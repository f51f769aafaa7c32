# runagain in an image that you cannot rebuild. An init container, from Dockerfile.example's `runagain` target, installs
# it into a volume. examples/kustomize does the same to many Deployments at once.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: injected
spec:
  replicas: 1
  selector:
    matchLabels: { app: injected }
  template:
    metadata:
      labels: { app: injected }
    spec:
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      initContainers:
        - name: install-runagain
          image: registry.example.com/runagain:1.0.0
          args: [install, /opt/injected]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: runagain, mountPath: /opt/injected }
      containers:
        - name: app
          image: busybox:1.37
          # `command` replaces the image's ENTRYPOINT and CMD, so spell both out in `args`.
          command: [/opt/injected/runagain, --]
          args: [sh, -c, 'echo "batch $RUNAGAIN_RUN"; sleep 2']
          env:
            - { name: RUNAGAIN_LISTEN, value: "7826" }
          ports:
            - { name: runagain, containerPort: 7826 }
          livenessProbe:
            httpGet: { path: /livez, port: runagain }
            timeoutSeconds: 3
          readinessProbe:
            httpGet: { path: /readyz, port: runagain }
            periodSeconds: 2
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { memory: 128Mi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: runagain, mountPath: /opt/injected, readOnly: true }
      volumes:
        - { name: runagain, emptyDir: {} }
