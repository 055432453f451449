# What --node-logs needs as well. nodes/proxy opens the kubelet's whole API, and
# with it a shell in any container, so give it only to the cluster's administrators.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-lag-node-logs
rules:
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
  # Only k3s needs this, to find its servers.
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-lag-node-logs
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kubectl-lag-node-logs
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: kubectl-lag-node-logs
