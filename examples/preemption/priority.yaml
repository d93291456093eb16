# A higher priority evicts a lower one in its own queue. See docs/preemption.md.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata: {name: low-a, namespace: vision}
spec:
  nodeName: gpu-1
  priority: 1
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 2}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: low-b, namespace: vision}
spec:
  nodeName: gpu-1
  priority: 1
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 2}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: medium, namespace: vision}
spec:
  nodeName: gpu-1
  priority: 5
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 4}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: urgent, namespace: vision}
spec:
  priority: 10
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 4}}}]
