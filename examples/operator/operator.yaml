apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.backups.example.com
spec:
  group: backups.example.com
  scope: Namespaced
  names: { kind: Backup, plural: backups }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                schedule: { type: string }
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: backup-operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: backup-operator
rules:
  - apiGroups: [backups.example.com]
    resources: [backups]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: backup-operator
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: backup-operator }
subjects:
  - { kind: ServiceAccount, name: backup-operator }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: backup-operator
spec:
  selector:
    matchLabels: { app: backup-operator }
  template:
    metadata:
      labels: { app: backup-operator }
    spec:
      serviceAccountName: backup-operator
      containers:
        # Stands in for the operator's image.
        - name: operator
          image: busybox:1.37
          command: [sleep, infinity]
