# No priority takes a queue below its guarantee. See docs/preemption.md.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata: {name: small, namespace: vision}
spec:
  nodeName: gpu-1
  priority: 0
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 4}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: first, namespace: speech}
spec:
  nodeName: gpu-1
  priority: 100
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 4}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: second, namespace: speech}
spec:
  priority: 100
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 4}}}]
