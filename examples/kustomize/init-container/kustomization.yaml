# Runs the first container of each Deployment under runagain, with no change to its image. An init container installs
# runagain into a volume. docs/guides/kubernetes.md has the rules.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

components:
  - ../command

patches:
  - target: { kind: Deployment, annotationSelector: "runagain/inject!=false" }
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: any }
      spec:
        template:
          spec:
            initContainers:
              - name: install-runagain
                image: registry.example.com/runagain:1.0.0
                args: [install, /volume/opt/runagain]
                # Equal, so that a Guaranteed pod stays so. A ResourceQuota may ask for all four.
                resources:
                  requests: { cpu: 100m, memory: 128Mi }
                  limits: { cpu: 100m, memory: 128Mi }
                securityContext:
                  runAsNonRoot: true
                  # The image's own user. Without it, a pod's `runAsUser: 0` would contradict the line above.
                  runAsUser: 65532
                  allowPrivilegeEscalation: false
                  readOnlyRootFilesystem: true
                  capabilities: { drop: [ALL] }
                  seccompProfile: { type: RuntimeDefault }
                volumeMounts:
                  - { name: runagain, mountPath: /volume }
            volumes:
              - { name: runagain, emptyDir: {} }
