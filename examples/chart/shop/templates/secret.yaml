apiVersion: v1
kind: Secret
metadata:
  name: "{{ .Release.Name }}"
data:
  # It is generated once. An upgrade finds it in the cluster.
  PASSWORD: '{{ lookup "v1" "Secret" .Release.Namespace .Release.Name | dig "data" "PASSWORD" (randAlphaNum 24 | b64enc) }}'
