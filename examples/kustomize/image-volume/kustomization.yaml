# As init-container, but the runagain image itself is the volume, so nothing is copied. It needs image volumes with
# `subPath`: Kubernetes 1.35, and containerd 2.2 or a CRI-O of the same version as Kubernetes.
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
            volumes:
              - name: runagain
                image: { reference: "registry.example.com/runagain:1.0.0" }
