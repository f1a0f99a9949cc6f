# Without the Prometheus operator, leave out `monitoring`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: llc-exporter
resources:
  - base
  - monitoring
images:
  - name: llc-exporter
    newName: llc-exporter  # where you have pushed deploy/Containerfile's image
    newTag: 0.2.0
