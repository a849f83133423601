apiVersion: v1
kind: Service
metadata:
  name: {{ include "nightjar.name" . }}
  labels:
    {{- include "nightjar.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector:
    {{- include "nightjar.selector" . | nindent 4 }}
  ports:
    - name: mqtt
      port: {{ .Values.tlsSecret | empty | ternary 1883 8883 }}
      targetPort: mqtt
---
# The HTTP API has no TLS here, so it is never exposed with the clients' port.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "nightjar.name" . }}-http
  labels:
    {{- include "nightjar.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "nightjar.selector" . | nindent 4 }}
  ports:
    - name: http
      port: 18083
      targetPort: http
---
# No node is ready before it has found the others, so their names must resolve while they are not.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "nightjar.name" . }}-peers
  labels:
    {{- include "nightjar.labels" . | nindent 4 }}
    app.kubernetes.io/component: peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    {{- include "nightjar.selector" . | nindent 4 }}
  ports:
    - name: raft
      port: 7001
    - name: http
      port: 18083
      targetPort: http
