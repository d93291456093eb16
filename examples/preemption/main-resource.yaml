# A pod that uses its queue's guaranteed GPUs is not evicted for its CPU. See docs/preemption.md.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata: {name: prepare-old, namespace: vision}
spec:
  nodeName: gpu-1
  containers: [{name: main, image: work, resources: {limits: {cpu: 24}}}]
status: {startTime: "2026-03-01T08:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: prepare-young, namespace: vision}
spec:
  nodeName: gpu-1
  containers: [{name: main, image: work, resources: {limits: {cpu: 24}}}]
status: {startTime: "2026-03-01T09:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: fit, namespace: vision}
spec:
  nodeName: gpu-1
  containers: [{name: main, image: work, resources: {limits: {cpu: 16, nvidia.com/gpu: 4}}}]
status: {startTime: "2026-03-01T11:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: train, namespace: speech}
spec:
  containers: [{name: main, image: work, resources: {limits: {cpu: 8, nvidia.com/gpu: 2}}}]
