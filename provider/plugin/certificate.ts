import { generateKeyPairSync, randomBytes, sign } from "node:crypto";

const DAY_MS = 86_400_000;
const TAG = { integer: 2, bits: 3, octets: 4, id: 6, text: 12, time: 24, sequence: 0x30, set: 0x31 };
const FIELD = { version: 0xa0, extensions: 0xa3, dnsName: 0x82 };
const ID = { ecdsaWithSha256: "2a8648ce3d040302", commonName: "550403", alternativeNames: "551d11" };
const HOST = Buffer.from("localhost");

export interface ServerCertificate {
  der: Buffer;
  keyPem: string;
}

/**
 * The self-signed certificate that Terraform pins for the life of this process, in X.509's DER. Loading an
 * ASN.1 library for it took a tenth of each start.
 */
export function createCertificate(): ServerCertificate {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const algorithm = sequence(id(ID.ecdsaWithSha256));
  const name = sequence(element(TAG.set, sequence(id(ID.commonName), element(TAG.text, HOST))));
  const alternativeNames = element(TAG.octets, sequence(element(FIELD.dnsName, HOST)));
  const signed = sequence(
    element(FIELD.version, element(TAG.integer, Buffer.of(2))),
    // Go refuses a serial that is negative or has a leading zero.
    element(TAG.integer, Buffer.of(1), randomBytes(15)),
    algorithm,
    name,
    sequence(daysFromNow(-1), daysFromNow(365)),
    name,
    publicKey.export({ type: "spki", format: "der" }),
    element(FIELD.extensions, sequence(sequence(id(ID.alternativeNames), alternativeNames))),
  );
  return {
    der: sequence(signed, algorithm, element(TAG.bits, Buffer.of(0), sign("sha256", signed, privateKey))),
    keyPem: String(privateKey.export({ type: "pkcs8", format: "pem" })),
  };
}

function element(tag: number, ...parts: Buffer[]): Buffer {
  const size = parts.reduce((sum, { length }) => sum + length, 0);
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.of(tag, ...length), ...parts]);
}

function sequence(...parts: Buffer[]): Buffer {
  return element(TAG.sequence, ...parts);
}

function id(hex: string): Buffer {
  return element(TAG.id, Buffer.from(hex, "hex"));
}

function daysFromNow(days: number): Buffer {
  const time = new Date(Date.now() + days * DAY_MS).toISOString();
  return element(TAG.time, Buffer.from(time.replace(/[-:T]|\.\d+/g, "")));
}
