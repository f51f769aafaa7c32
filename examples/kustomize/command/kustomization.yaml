# The part that init-container and image-volume share: it mounts their volume in the first container, and puts runagain
# in front of that container's command. Do not list it yourself.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

components:
  - ../probes

patches:
  # The annotation says that `args` is the whole command. The test keeps a wrong annotation from erasing a `command`.
  - target: { kind: Deployment, annotationSelector: "runagain/inject!=false,runagain/entrypoint=none" }
    patch: |
      - { op: test, path: /spec/template/spec/containers/0/command, value: null }
      - { op: add, path: /spec/template/spec/containers/0/command, value: [] }

  # This fails the build for a container with no `command`. Only its image knows what it runs, and a guess would drop
  # the image's ENTRYPOINT.
  - target: { kind: Deployment, annotationSelector: "runagain/inject!=false" }
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/command/0, value: /opt/runagain/runagain }
      - { op: add, path: /spec/template/spec/containers/0/command/1, value: "--" }

  # As in ../probes, the container has a known name while it is merged.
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
                volumeMounts:
                  - { name: runagain, mountPath: /opt/runagain, subPath: opt/runagain, readOnly: true }

  - target: { kind: Deployment, annotationSelector: "runagain/inject!=false" }
    patch: |
      - { op: move, from: /spec/template/spec/containers/0/ownName, path: /spec/template/spec/containers/0/name }
