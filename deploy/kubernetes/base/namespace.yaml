apiVersion: v1
kind: Namespace
metadata:
  name: llc-exporter
  labels:
    # The lower levels forbid host paths, the host's PIDs and added capabilities.
    pod-security.kubernetes.io/enforce: privileged
