# Build it from docker/Dockerfile and push it to your registry.
image: ""

# A Secret whose keys become environment variables. It needs DATABASE_URL, ERRAND_API_KEY and ERRAND_SECRET_KEY,
# and the model provider's key.
secret: errand

# Other settings, such as ERRAND_MODEL and ERRAND_PUBLIC_URL.
env: {}

replicas: 2
maxSessions: 8
# Browsers, besides those, of runs that have waited for a person.
maxWaitingRuns: 4
# How long a stopping pod waits for its runs and sessions.
drainSeconds: 600

resources:
  requests: { cpu: "1", memory: 2Gi }
  limits: { memory: 4Gi }

# Chromium's sandbox needs user namespaces, which the RuntimeDefault profile forbids. With none set, the pod passes the
# baseline Pod Security Standard, and most nodes filter no system calls. For the restricted standard, or on nodes with
# seccompDefault, put docker/seccomp.json on the nodes and use { type: Localhost, localhostProfile: errand.json }.
seccompProfile: {}

# Needs errand_queue_depth as an external metric, for example from prometheus-adapter with max() over the pods.
autoscaling:
  enabled: false
  maxReplicas: 10
  queuedRunsPerPod: 4

# For the Prometheus operator.
podMonitor: false

networkPolicy:
  # Who may call the API. By default the pods of this namespace.
  from: [{ podSelector: {} }]
  # Private places that the service needs: its database, and any collector, local model or allowed site.
  egress:
    - ports: [{ port: 5432 }]
