# kubectl kustomize examples/kustomize/example
resources:
  - deployments.yaml

components:
  - prepare
  - ../init-container

images:
  # Put the name of your own runagain image in newName.
  - { name: registry.example.com/runagain, newName: registry.example.com/runagain, newTag: 1.0.0 }

# These run after the components, so they can change what those have set.
patches:
  - target: { kind: Deployment, name: mail }
    patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: { name: mail }
      spec:
        template:
          spec:
            containers:
              - name: worker
                env:
                  - { name: RUNAGAIN_INSTANCES, value: "2" }
                  - { name: RUNAGAIN_READY_AFTER, value: 5s }
