{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "files/dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "llc-exporter.name" $ }}-{{ base $path | trimSuffix ".json" }}
  labels:
    {{- toYaml $.Values.dashboards.labels | nindent 4 }}
data:
  llc-exporter-{{ base $path }}: |
    {{- $.Files.Get $path | nindent 4 }}
{{- end }}
{{- end }}
