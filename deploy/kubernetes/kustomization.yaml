# Without the Prometheus operator, leave out `monitoring`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: llc-exporter
resources:
  - base
  - monitoring
# To read cache occupancy, take the # off the next line. See "What the pod may do" in docs/kubernetes.md.
# components: [resctrl]
images:
  - name: llc-exporter
    # Required. Set it to where you have pushed the image of deploy/Containerfile.
    newName: SET-newName-IN-kustomization.yaml
    newTag: 0.3.0
