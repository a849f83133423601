# 1 for a single node, or 3 for a cluster that survives the loss of one node.
replicas: 3

image:
  # An image that was built from dist/Dockerfile. The tag defaults to the chart's appVersion.
  repository: nightjar
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

auth:
  # A Secret whose key "passwd" is a password file, as `nightjar passwd` writes it.
  secret: ""
  # Whether that Secret also has access rules, under the key "acl".
  acl: false
  # Lets in clients without a password. Without this or a secret, `config` must set up another way to log in.
  allowAnonymous: false

# A Secret with the key "api-keys". If this is empty, the chart makes one with a random administrator key and viewer key.
apiKeysSecret: ""

# A Secret of the type kubernetes.io/tls. With it, clients connect with TLS on port 8883, and port 1883 is closed.
tlsSecret: ""

# A Secret with "ca.crt", and "POD.crt" and "POD.key" for each pod. If this is empty, the chart makes one.
peerCertificatesSecret: ""

# TOML for nightjar.toml, such as limits, bridges and routes.
config: ""

# Further Secrets that the configuration names. Each appears as a directory below /etc/nightjar/secrets.
secrets: []

storage:
  size: 20Gi
  className: ""

# The heap is half of the memory limit, which Kubernetes also takes as the request.
resources:
  requests:
    cpu: "1"
  limits:
    memory: 2Gi

javaOptions: -XX:MaxRAMPercentage=50

service:
  type: ClusterIP
  annotations: {}

# This needs the Prometheus operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}

clusterDomain: cluster.local
podAnnotations: {}
nodeSelector: {}
tolerations: []
# If this is empty, the pods prefer different machines.
affinity: {}
