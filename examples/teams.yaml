# Work for cluster.yaml under policies/capacity.yaml. Research has borrowed the idle GPUs, and production wants some back.
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: spare-time}
value: -10
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: sweep, namespace: lab}
spec:
  replicas: 4
  selector:
    matchLabels: {app: sweep}
  template:
    metadata:
      labels: {app: sweep}
    spec:
      nodeName: gpu-1   # already running
      priorityClassName: spare-time
      containers:
        - name: sweep
          image: example.com/sweep:1
          resources:
            limits: {cpu: 2, memory: 4Gi, nvidia.com/gpu: 1}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: sweep, namespace: lab}
spec:
  minAvailable: 2
  selector:
    matchLabels: {app: sweep}
---
# Both of these start, or neither.
apiVersion: batch/v1
kind: Job
metadata: {name: rank, namespace: shop}
spec:
  parallelism: 2
  template:
    metadata:
      labels: {dunlin.dev/queue: production, dunlin.dev/gang: rank}
      annotations: {dunlin.dev/gang-size: "2", dunlin.dev/duration: 90m}
    spec:
      restartPolicy: Never
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      containers:
        - name: rank
          image: example.com/rank:1
          resources:
            limits: {cpu: 4, memory: 8Gi, nvidia.com/gpu: 1}
---
# No rule gives this namespace a queue of its own, so it may hold half of the cluster at most.
apiVersion: batch/v1
kind: Job
metadata: {name: render, namespace: guests}
spec:
  parallelism: 6
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: render
          image: example.com/render:1
          resources:
            requests: {cpu: 4, memory: 4Gi}
