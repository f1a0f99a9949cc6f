apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "llc-exporter.name" . }}
data:
  config.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
  {{- if .Values.tls.secretName }}
  web.yml: |
    tls_server_config:
      cert_file: /tls/tls.crt
      key_file: /tls/tls.key
      {{- if .Values.tls.requireClientCertificate }}
      client_ca_file: /tls/ca.crt
      client_auth_type: RequireAndVerifyClientCert
      {{- end }}
  {{- else if .Values.tls.requireClientCertificate }}
  {{- fail "tls.requireClientCertificate needs tls.secretName" }}
  {{- end }}
