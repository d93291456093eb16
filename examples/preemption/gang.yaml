# A gang that is partly beyond its guarantee goes whole. See docs/preemption.md.
apiVersion: v1
kind: Node
metadata: {name: gpu-1}
status:
  allocatable: {cpu: 64, nvidia.com/gpu: 8}
---
apiVersion: v1
kind: Pod
metadata:
  name: ring-0
  namespace: vision
  labels: {dunlin.dev/gang: ring}
  annotations: {dunlin.dev/gang-size: "2"}
spec:
  nodeName: gpu-1
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 4}}}]
---
apiVersion: v1
kind: Pod
metadata:
  name: ring-1
  namespace: vision
  labels: {dunlin.dev/gang: ring}
  annotations: {dunlin.dev/gang-size: "2"}
spec:
  nodeName: gpu-1
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 4}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: train, namespace: speech}
spec:
  containers: [{name: main, image: work, resources: {limits: {nvidia.com/gpu: 2}}}]
