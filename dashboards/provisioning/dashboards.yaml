# For /etc/grafana/provisioning/dashboards/
apiVersion: 1
providers:
  - name: llc-exporter
    folder: Last-level cache
    type: file
    options:
      path: /usr/share/llc-exporter/dashboards/json
