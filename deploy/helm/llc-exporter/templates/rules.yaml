{{- if .Values.rules.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "llc-exporter.name" . }}
  {{- with .Values.rules.labels }}
  labels:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- $rules := .Files.Get "files/rules.yml" | fromYaml }}
  {{- $links := (first (first $rules.groups).rules).labels }}
  {{- $_ := set $links "runbook" .Values.rules.runbookUrl }}
  {{- $_ := set $links "grafana" .Values.rules.grafanaUrl }}
  {{- toYaml $rules | nindent 2 }}
{{- end }}
