{{- define "llc-exporter.name" -}}
{{ contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) | trunc 50 | trimSuffix "-" }}
{{- end }}

{{/* A DaemonSet's selector cannot be changed, so this stays the one label that it has always been. */}}
{{- define "llc-exporter.selector" -}}
app.kubernetes.io/name: {{ include "llc-exporter.name" . }}
{{- end }}
