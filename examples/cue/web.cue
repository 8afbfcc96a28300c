// Terraform's values are checked against this.
values: {
	name:     string
	greeting: string
	port:     *8080 | int & >0 & <65536
}

objects: [...{apiVersion: "v1", metadata: name: values.name}]
objects: [
	{kind: "ConfigMap", data: greeting: values.greeting},
	{kind: "Service", spec: {selector: app: values.name, ports: [{port: values.port}]}},
]
