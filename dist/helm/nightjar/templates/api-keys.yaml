{{- if not .Values.apiKeysSecret }}
{{- $name := include "nightjar.apiKeysSecret" . }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  labels:
    {{- include "nightjar.labels" . | nindent 4 }}
data:
  {{- if $existing }}
  {{- toYaml $existing.data | nindent 2 }}
  {{- else }}
  {{- $metrics := randAlphaNum 32 }}
  api-keys: {{ printf "admin:%s:administrator\nmetrics:%s:viewer:monitoring\n" (randAlphaNum 32) $metrics | b64enc }}
  metrics-token: {{ b64enc $metrics }}
  {{- end }}
{{- end }}
