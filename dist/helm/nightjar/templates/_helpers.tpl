{{/* A StatefulSet's name must leave room for the suffix of its revision's label. */}}
{{- define "nightjar.name" -}}
{{- if not (regexMatch "^[a-z][-a-z0-9]*$" .Release.Name) }}
{{- fail "the release's name must begin with a letter and have no dot, since it names Services" }}
{{- end }}
{{- contains "nightjar" .Release.Name | ternary .Release.Name (printf "%s-nightjar" .Release.Name) | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "nightjar.selector" -}}
app.kubernetes.io/name: nightjar
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "nightjar.labels" -}}
{{ include "nightjar.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* What follows a pod's name in its address. */}}
{{- define "nightjar.peerDomain" -}}
{{ include "nightjar.name" . }}-peers.{{ .Release.Namespace }}.svc.{{ .Values.clusterDomain }}
{{- end }}

{{- define "nightjar.peers" -}}
{{- $peers := list -}}
{{- range until (int .Values.replicas) -}}
{{- $pod := printf "%s-%d" (include "nightjar.name" $) . -}}
{{- $peers = append $peers (printf "%s=%s.%s:7001" $pod $pod (include "nightjar.peerDomain" $)) -}}
{{- end -}}
{{- join "," $peers -}}
{{- end }}

{{- define "nightjar.apiKeysSecret" -}}
{{ .Values.apiKeysSecret | default (printf "%s-api-keys" (include "nightjar.name" .)) }}
{{- end }}

{{- define "nightjar.peerCertificatesSecret" -}}
{{ .Values.peerCertificatesSecret | default (printf "%s-peer-certificates" (include "nightjar.name" .)) }}
{{- end }}
