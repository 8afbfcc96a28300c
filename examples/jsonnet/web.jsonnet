// Objects may sit at any depth of a map.
function(values) {
  local object(kind) = { apiVersion: 'v1', kind: kind, metadata: { name: values.name } },

  web: {
    settings: object('ConfigMap') { data: { greeting: values.greeting } },
    service: object('Service') {
      spec: { selector: { app: values.name }, ports: [{ port: values.port }] },
    },
  },
}
