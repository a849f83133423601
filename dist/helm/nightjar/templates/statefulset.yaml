{{- $clustered := gt (int .Values.replicas) 1 }}
{{- $secrets := dict "config" (printf "%s-config" (include "nightjar.name" .)) "api" (include "nightjar.apiKeysSecret" .) }}
{{- $settings := dict "DATA_DIR" "/data/nightjar" "BIND" "0.0.0.0" "HTTP_PORT" "18083" "API_KEYS_FILE" "/etc/nightjar/api/api-keys" }}
{{- if $clustered }}
{{- $_ := set $secrets "peers" (include "nightjar.peerCertificatesSecret" .) }}
{{- $_ := merge $settings (dict "PEERS" (include "nightjar.peers" .) "CLUSTER_BIND" "0.0.0.0" "CLUSTER_TLS" "/etc/nightjar/peers") }}
{{- end }}
{{- if .Values.tlsSecret }}
{{- $_ := set $secrets "tls" .Values.tlsSecret }}
{{- $_ := merge $settings (dict "TLS_PORT" "8883" "CERTIFICATE" "/etc/nightjar/tls/tls.crt" "KEY" "/etc/nightjar/tls/tls.key") }}
{{- else }}
{{- $_ := set $settings "PORT" "1883" }}
{{- end }}
{{- if .Values.auth.secret }}
{{- $_ := set $secrets "auth" .Values.auth.secret }}
{{- $_ := set $settings "PASSWORD_FILE" "/etc/nightjar/auth/passwd" }}
{{- end }}
{{- if .Values.auth.acl }}
{{- $_ := set $settings "ACL_FILE" "/etc/nightjar/auth/acl" }}
{{- end }}
{{- if .Values.auth.allowAnonymous }}
{{- $_ := set $settings "ALLOW_ANONYMOUS" "true" }}
{{- end }}
{{- range .Values.secrets }}
{{- $_ := set $secrets (printf "secrets/%s" .) . }}
{{- end }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "nightjar.name" . }}
  labels:
    {{- include "nightjar.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ include "nightjar.name" . }}-peers
  # At their first start, the nodes wait for each other.
  podManagementPolicy: Parallel
  minReadySeconds: 5
  selector:
    matchLabels:
      {{- include "nightjar.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "nightjar.labels" . | nindent 8 }}
      annotations:
        # The broker reads its configuration only at the start.
        checksum/config: {{ sha256sum .Values.config | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1883
        runAsGroup: 1883
        fsGroup: 1883
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- with .Values.nodeSelector }}
      nodeSelector:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.tolerations }}
      tolerations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      affinity:
        {{- if .Values.affinity }}
        {{- toYaml .Values.affinity | nindent 8 }}
        {{- else }}
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    {{- include "nightjar.selector" . | nindent 20 }}
        {{- end }}
      containers:
        - name: nightjar
          image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [nightjar]
          args: [serve, --config, /etc/nightjar/config/nightjar.toml]
          env:
            # A pod comes back with a new address, which Java would otherwise not see for 30 seconds.
            - name: JAVA_OPTS
              value: {{ printf "-Dsun.net.inetaddr.ttl=2 -Dsun.net.inetaddr.negative.ttl=2 -Dnetworkaddress.cache.ttl=2 %s" .Values.javaOptions | quote }}
            {{- if $clustered }}
            - name: NIGHTJAR_NODE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            {{- end }}
            {{- range $key, $value := $settings }}
            - name: NIGHTJAR_{{ $key }}
              value: {{ quote $value }}
            {{- end }}
          ports:
            - name: mqtt
              containerPort: {{ .Values.tlsSecret | empty | ternary 1883 8883 }}
            - name: http
              containerPort: 18083
            {{- if $clustered }}
            - name: raft
              containerPort: 7001
            {{- end }}
          # Loading a large store can take minutes.
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            failureThreshold: 900
          # A node without a quorum is not ready, but restarting it would not help.
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: data
              mountPath: /data
            # The native libraries are unpacked here.
            - name: tmp
              mountPath: /tmp
            {{- range $index, $path := keys $secrets | sortAlpha }}
            - name: secret-{{ $index }}
              mountPath: /etc/nightjar/{{ $path }}
              readOnly: true
            {{- end }}
      volumes:
        - name: tmp
          emptyDir: {}
        {{- range $index, $path := keys $secrets | sortAlpha }}
        - name: secret-{{ $index }}
          secret:
            secretName: {{ get $secrets $path | quote }}
            defaultMode: 288 # 0440
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.storage.size }}
