# A queue takes back what another has borrowed. See docs/preemption.md.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata: {name: large, namespace: vision}
spec:
  nodeName: gpu-1
  priority: 100
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 4}}}]
status: {startTime: "2026-03-01T08:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: old, namespace: vision}
spec:
  nodeName: gpu-1
  priority: 100
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 2}}}]
status: {startTime: "2026-03-01T09:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: young, namespace: vision}
spec:
  nodeName: gpu-1
  priority: 100
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 2}}}]
status: {startTime: "2026-03-01T11:00:00Z"}
---
apiVersion: v1
kind: Pod
metadata: {name: train, namespace: speech}
spec:
  priority: 0
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 2}}}]
