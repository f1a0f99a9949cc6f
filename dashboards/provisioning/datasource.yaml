# For /etc/grafana/provisioning/datasources/, if Grafana has no Prometheus yet.
apiVersion: 1
datasources:
  - name: Prometheus
    type: prometheus
    access: proxy
    url: http://localhost:9090
    jsonData:
      timeInterval: 15s
