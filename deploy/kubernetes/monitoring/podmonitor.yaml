# Made by deploy/kubernetes/render from deploy/helm/llc-exporter/templates/podmonitor.yaml
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: llc-exporter
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: llc-exporter
  podMetricsEndpoints:
    - port: metrics
      interval: 15s
      # The node names the series, so that baselines outlive the exporter's own pod.
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        - {action: labeldrop, regex: pod}
