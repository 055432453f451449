# Nodes with the role labels that their installers set.
apiVersion: v1
kind: Node
metadata:
  name: kubeadm
  labels:
    node-role.kubernetes.io/control-plane: ""
---
apiVersion: v1
kind: Node
metadata:
  name: k3s
  labels:
    node-role.kubernetes.io/control-plane: "true"
---
apiVersion: v1
kind: Node
metadata:
  name: worker
