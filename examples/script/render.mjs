// JSON in, JSON out. Any language will do.
import { json } from "node:stream/consumers";

const { name, greeting, port } = await json(process.stdin);
const children = [
  { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { greeting } },
  { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { selector: { app: name }, ports: [{ port }] } },
];
console.log(JSON.stringify({ children }));
