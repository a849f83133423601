{{- if not (or .Values.auth.secret .Values.auth.allowAnonymous (regexMatch "(auth_url|jwt_|jwks_|client_ca|password_file|allow_anonymous)" .Values.config)) }}
{{- fail "set auth.secret to a Secret with a password file, or set auth.allowAnonymous=true" }}
{{- end }}
{{- if and .Values.auth.acl (not .Values.auth.secret) }}
{{- fail "auth.acl needs auth.secret, which holds the access rules" }}
{{- end }}
# This is a Secret because the settings of bridges and routes may hold passwords.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "nightjar.name" . }}-config
  labels:
    {{- include "nightjar.labels" . | nindent 4 }}
stringData:
  nightjar.toml: {{ .Values.config | quote }}
