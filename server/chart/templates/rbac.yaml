# The control plane's rights end at this namespace, and include no exec, logs, Secrets or policies.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}-control
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ .Release.Name }}-control
rules:
  - { apiGroups: [""], resources: [pods], verbs: [list, watch, create, patch, delete] }
  - { apiGroups: [""], resources: [pods/resize], verbs: [patch] }
  - { apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, create, patch, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ .Release.Name }}-control
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ .Release.Name }}-control }
subjects:
  - { kind: ServiceAccount, name: {{ .Release.Name }}-control, namespace: {{ .Release.Namespace }} }
