apiVersion: v1
kind: Namespace
metadata:
  name: hello
---
apiVersion: v1
kind: Secret
metadata:
  name: web
  namespace: hello
stringData:
  SESSION_KEY: never-shown-in-a-plan
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: hello
spec:
  replicas: 2
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: nginx:1.27
          envFrom:
            - secretRef: { name: web }
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: hello
spec:
  selector: { app: web }
  ports:
    - port: 80
