apiVersion: v1
kind: Namespace
metadata:
  name: dunlin-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
