{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "nightjar.name" . }}
  labels:
    {{- include "nightjar.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "nightjar.selector" . | nindent 6 }}
      app.kubernetes.io/component: peers
  endpoints:
    - port: http
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      authorization:
        credentials:
          name: {{ include "nightjar.apiKeysSecret" . }}
          key: metrics-token
{{- end }}
