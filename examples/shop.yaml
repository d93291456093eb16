# Work for cluster.yaml, some of which cannot start.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 4
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {app: web}
      containers:
        - name: web
          image: example.com/web:1
          resources:
            requests: {cpu: 2, memory: 4Gi}
---
apiVersion: batch/v1
kind: Job
metadata: {name: train, namespace: shop}
spec:
  parallelism: 3
  template:
    spec:
      restartPolicy: Never
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists}
      containers:
        - name: train
          image: example.com/train:1
          resources:
            limits: {cpu: 4, memory: 8Gi, nvidia.com/gpu: 2}
---
apiVersion: v1
kind: Pod
metadata: {name: report, namespace: shop}
spec:
  containers:
    - name: report
      image: example.com/report:1
      resources:
        requests: {cpu: 1, memory: 64Gi}
