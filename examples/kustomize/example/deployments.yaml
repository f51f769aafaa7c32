# It has a `command`, so it needs nothing more.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mail
spec:
  selector:
    matchLabels: { app: mail }
  template:
    metadata:
      labels: { app: mail }
    spec:
      containers:
        - name: worker
          image: busybox:1.37
          command: [sh, -c]
          args: ['echo "mail batch $RUNAGAIN_RUN"; sleep 2']
---
# It has only `args`, and its image has no ENTRYPOINT. The annotation says so.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: reports
  annotations: { runagain/entrypoint: none }
spec:
  selector:
    matchLabels: { app: reports }
  template:
    metadata:
      labels: { app: reports }
    spec:
      containers:
        - name: reports
          image: busybox:1.37
          args: [sh, -c, 'echo "reports batch $RUNAGAIN_RUN"; sleep 2']
---
# It runs what its image says. prepare/ spells that out.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: orders
spec:
  selector:
    matchLabels: { app: orders }
  template:
    metadata:
      labels: { app: orders }
    spec:
      containers:
        - name: app
          image: registry.example.com/orders:1
          env:
            - { name: REDIS_HOST, value: redis }
            - { name: QUEUE, value: orders }
---
# It has a sidecar, an init container, and a volume, a variable, a port and a probe of its own.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  selector:
    matchLabels: { app: billing }
  template:
    metadata:
      labels: { app: billing }
    spec:
      initContainers:
        - name: fetch-rates
          image: busybox:1.37
          command: [sh, -c, "echo 1.08 >/data/rate"]
          volumeMounts:
            - { name: data, mountPath: /data }
      containers:
        - name: proxy
          image: busybox:1.37
          command: [sleep, 1d]
        - name: billing
          image: busybox:1.37
          command: [sh, -c, 'echo "billing batch $RUNAGAIN_RUN at $(cat /data/rate) $CURRENCY"; sleep 2']
          env:
            - { name: CURRENCY, value: EUR }
          ports:
            - { name: debug, containerPort: 6060 }
          livenessProbe:
            exec: { command: [pgrep, sleep] }
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        - { name: data, emptyDir: {} }
---
# It is no worker, and is left as it is.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: { runagain/inject: "false" }
spec:
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: busybox:1.37
          args: [httpd, -f, -p, "8080"]
