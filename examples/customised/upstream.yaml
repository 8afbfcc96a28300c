# Stands for a project's install file, which is never edited.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gateway
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
spec:
  replicas: 1
  selector:
    matchLabels: { app: gateway }
  template:
    metadata:
      labels: { app: gateway }
    spec:
      serviceAccountName: gateway
      containers:
        - name: gateway
          image: nginx:1.27
---
apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: { app: gateway }
  ports:
    - port: 80
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: sample-routes
data:
  routes: /hello
