# Gives the first container of each Deployment runagain's probes and metrics port. Use it alone where runagain is already
# the image's ENTRYPOINT. The components init-container and image-volume include it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  # Only a merge patch can add to a list that may not exist, and it finds a container by name. So the container has a
  # known name until the last patch gives it back its own.
  - target: { kind: Deployment, annotationSelector: "runagain/inject!=false" }
    patch: |
      - { op: move, from: /spec/template/spec/containers/0/name, path: /spec/template/spec/containers/0/ownName }
      - { op: add, path: /spec/template/spec/containers/0/name, value: runagain-target }

  - target: { kind: Deployment, annotationSelector: "runagain/inject!=false" }
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: any }
      spec:
        template:
          spec:
            containers:
              - name: runagain-target
                env:
                  - { name: RUNAGAIN_LISTEN, value: "7826" }
                ports:
                  - { name: runagain, containerPort: 7826, protocol: TCP }

  # A probe is replaced whole: merged with one of another kind, it would have two handlers.
  - target: { kind: Deployment, annotationSelector: "runagain/inject!=false,runagain/probes!=own" }
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/livenessProbe
        value: { httpGet: { path: /livez, port: runagain }, timeoutSeconds: 3 }
      - op: add
        path: /spec/template/spec/containers/0/readinessProbe
        value: { httpGet: { path: /readyz, port: runagain }, periodSeconds: 2 }

  - target: { kind: Deployment, annotationSelector: "runagain/inject!=false" }
    patch: |
      - { op: move, from: /spec/template/spec/containers/0/ownName, path: /spec/template/spec/containers/0/name }
