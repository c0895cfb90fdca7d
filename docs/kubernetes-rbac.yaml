# All that `breakertest run --senders` needs. Put your own user or group under subjects, then:
#   kubectl apply --namespace load-tests -f kubernetes-rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: breakertest
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, get, patch, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [pods, events], verbs: [list]}
  # A WebSocket begins with a GET, and newer API servers ask for create as well.
  - {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: breakertest
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: breakertest}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: testers}
