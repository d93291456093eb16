# A guarantee of GPUs also wins the CPU that its pods need, if nobody is guaranteed that. See docs/preemption.md.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata: {name: prepare, namespace: vision}
spec:
  nodeName: gpu-1
  containers: [{name: main, image: work, resources: {limits: {cpu: 64}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: train, namespace: speech}
spec:
  containers: [{name: main, image: work, resources: {limits: {cpu: 8, nvidia.com/gpu: 2}}}]
