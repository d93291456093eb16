# Work that has opted out goes last. See docs/preemption.md.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata:
  name: keep-old
  namespace: vision
  annotations: {dunlin.dev/preemptible: "false"}
spec:
  nodeName: gpu-1
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 3}}}]
status: {startTime: "2026-03-01T08:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata:
  name: keep-young
  namespace: vision
  annotations: {dunlin.dev/preemptible: "false"}
spec:
  nodeName: gpu-1
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 3}}}]
status: {startTime: "2026-03-01T11:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: plain, namespace: vision}
spec:
  nodeName: gpu-1
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 2}}}]
status: {startTime: "2026-03-01T09:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: train, namespace: speech}
spec:
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 2}}}]
