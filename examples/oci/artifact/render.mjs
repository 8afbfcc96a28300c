// This runs in the unpacked artifact, so the artifact's other files are at hand.
import { readFileSync } from "node:fs";

const read = (path) => JSON.parse(readFileSync(path, "utf8"));
const { name, greeting, port } = { ...read("defaults.json"), ...read("/dev/stdin") };
const objects = [
  { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data: { greeting } },
  { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { selector: { app: name }, ports: [{ port }] } },
];
console.log(JSON.stringify(objects));
