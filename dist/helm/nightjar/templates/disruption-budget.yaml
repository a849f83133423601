{{- if gt (int .Values.replicas) 1 }}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "nightjar.name" . }}
  labels:
    {{- include "nightjar.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "nightjar.selector" . | nindent 6 }}
{{- end }}
