image:
  repository: ""  # Required. Set it to where you have pushed the image of deploy/Containerfile.
  tag: ""         # The default is the chart's appVersion.
  pullSecrets: []

# The keys of docs/configuration.md, other than `web.listen_address`. A change restarts the pods.
# `cgroups.container_names` also mounts the folders in which Docker and Podman describe their containers.
config: {}

# The node's folder for baselines and incidents. If it is "", they last only as long as the pod.
state:
  hostPath: /var/lib/llc-exporter

# It mounts the node's /sys/fs, so that the daemon can read cache occupancy; see docs/kubernetes.md.
resctrl:
  enabled: false

tls:
  # A Secret with tls.crt and tls.key, such as cert-manager writes. Renewals need no restart.
  secretName: ""
  # If true, clients need a certificate that the Secret's ca.crt has signed.
  requireClientCertificate: false

# These two need the Prometheus operator. Give them the labels by which your Prometheus selects them.
# kube-prometheus-stack selects `release: NAME`, where NAME is the name of its own Helm release.
podMonitor:
  enabled: false
  labels: {}
  interval: 15s
  # With TLS, this is the PodMonitor's tlsConfig. It needs at least serverName and ca.
  tlsConfig: {}
rules:
  enabled: false
  labels: {}
  # Every alert links to these.
  runbookUrl: file:///usr/share/doc/llc-exporter/docs/runbook.md
  grafanaUrl: http://localhost:3000

# One ConfigMap for each dashboard, for Grafana's sidecar.
dashboards:
  enabled: false
  labels:
    grafana_dashboard: "1"

# It forbids all outgoing traffic, and admits only these peers to the metrics port.
networkPolicy:
  enabled: false
  from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring

# The pod's account. It has no rights and no token, but OpenShift grants its constraints by account.
serviceAccount:
  create: true
  name: ""  # The default is the DaemonSet's name, or the namespace's `default` if none is created.
  annotations: {}

resources:
  requests:
    cpu: 10m
    memory: 32Mi
  limits:
    memory: 512Mi
nodeSelector:
  kubernetes.io/os: linux
# Whatever this says, the pod stays off Fargate, virtual nodes and CPUs other than x86-64 and arm64.
affinity: {}
tolerations:
  - operator: Exists
priorityClassName: ""
podAnnotations: {}
