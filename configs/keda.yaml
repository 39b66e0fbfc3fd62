# Scales a Deployment whose pods each run one `frostline work`, by the workers that the backlog
# wants. Prometheus must scrape a `frostline serve`; see docs/serve.md.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: frostline-work
spec:
  scaleTargetRef:
    name: frostline-work
  # It is workers that scan for cold rows, so with none no archive backlog would ever show.
  minReplicaCount: 1
  # What the database can bear. Each worker has two connections to it.
  maxReplicaCount: 16
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        query: sum(max by (source) (frostline_workers_wanted))
        # Workers in one pod.
        threshold: "1"
