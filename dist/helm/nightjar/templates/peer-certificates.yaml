{{- if and (gt (int .Values.replicas) 1) (not .Values.peerCertificatesSecret) }}
{{- $name := include "nightjar.peerCertificatesSecret" . }}
{{- /* New certificates at an upgrade would keep the restarted pods from talking to the others. */}}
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
  {{- $authority := genCA "Nightjar cluster" 3650 }}
  ca.crt: {{ b64enc $authority.Cert }}
  {{- range until (int .Values.replicas) }}
  {{- $pod := printf "%s-%d" (include "nightjar.name" $) . }}
  {{- $own := genSignedCert $pod nil (list (printf "%s.%s" $pod (include "nightjar.peerDomain" $))) 3650 $authority }}
  {{ $pod }}.crt: {{ b64enc $own.Cert }}
  {{ $pod }}.key: {{ b64enc $own.Key }}
  {{- end }}
  {{- end }}
{{- end }}
