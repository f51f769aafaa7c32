# What runagain's component cannot know about these Deployments. It is listed first, so its patches come first.
# A target's name is a regular expression, so one patch can serve many Deployments.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

patches:
  # It has neither `command` nor `args`: this is its image's ENTRYPOINT, followed by its CMD.
  - target: { kind: Deployment, name: orders }
    patch: |
      - { op: add, path: /spec/template/spec/containers/0/command, value: [php, /app/consumer.php] }

  # Its worker is the second container.
  - target: { kind: Deployment, name: billing }
    patch: |
      - { op: move, from: /spec/template/spec/containers/1, path: /spec/template/spec/containers/0 }
