# docs/kubernetes.md explains the set-up.

# Both are required. Give each build a tag of its own: a node does not pull a tag that it has.
images:
  server: ""
  sandbox: ""
  pullSecrets: [] # as [{name: …}]

# Previews are served at *.preview.<domain>, the API at api.preview.<domain>, the console at console.<domain>.
domain: localhost

# Any setting of .env.example, for the control plane. They are kept in a Secret.
settings: {}
# A Secret of your own with more of them.
settingsSecret: ""

controlPlane:
  storage: 20Gi
  # SQLite needs a block device or a local disk, not NFS. Empty for the cluster's default class.
  storageClass: ""
  # Stops the control plane, and runs an idle pod on its volume for `sandboxd restore`.
  maintenance: false
  serviceAddress: "" # a fixed cluster IP
  resources:
    requests: { cpu: 200m, memory: 256Mi }
  nodeSelector: {}
  tolerations: []
  podAnnotations: {}

gateway:
  replicas: 2
  serviceAddress: ""
  resources:
    requests: { cpu: 100m, memory: 64Mi }
  nodeSelector: {}
  tolerations: []
  # What the gateways and the control plane show each other. Empty for a random one, which an upgrade keeps.
  linkToken: ""

ingress:
  enabled: true
  className: ""
  annotations: {}
  # A certificate for *.preview.<domain> and console.<domain>. With it, URLs are https.
  tlsSecret: ""
  # Sends every other host name to the gateways too, which published apps' own domains need.
  anyHost: false

sandboxes:
  storageClass: ""
  # How forks and snapshots are made: by the CSI driver (true), or by a pod that copies the files (false).
  # "auto" is true if the storage class has a CSI driver.
  clones: auto
  runtimeClass: ""
  # What the scheduler sets aside for an awake sandbox. Its limits come from the API.
  cpuRequest: 0.05
  memoryRequestMb: 256
  # How long a pod may take to be scheduled, pull its image and start.
  startSeconds: 300
  dns: [1.1.1.1, 8.8.8.8]
  # Private addresses that sandboxes and the gateways may reach all the same, such as a model server's.
  # Never list the cluster's pods or nodes.
  privateAllow: []
  nodeSelector: {}
  tolerations: []
  topologySpreadConstraints: []
  priorityClassName: ""

networkPolicy:
  # Runs sandboxes without checking that the cluster enforces the policies. If it does not, tenants can reach each
  # other, the cluster and the cloud's metadata service, and egress modes do not hold.
  acceptUnenforced: false
  # Ranges to close beside the private ones, to sandboxes and to all URLs that tenants give: the nodes' and the API
  # server's, IPv6 too, if those are public. With an IPv4 range, the gateways call out over IPv4 only.
  closedRanges: []
