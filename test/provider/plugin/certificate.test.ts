import { createPrivateKey, X509Certificate } from "node:crypto";
import { expect, test } from "vitest";
import { createCertificate } from "../../../provider/plugin/certificate.ts";

test("OpenSSL reads each certificate as self-signed, for localhost, and valid now", () => {
  // The length of a signature varies.
  for (let round = 0; round < 200; round++) {
    const { der, keyPem } = createCertificate();
    const certificate = new X509Certificate(der);
    expect(certificate.raw.equals(der)).toBe(true);
    expect(certificate.verify(certificate.publicKey)).toBe(true);
    expect(certificate.checkPrivateKey(createPrivateKey(keyPem))).toBe(true);
    expect(certificate).toMatchObject({ issuer: "CN=localhost", subjectAltName: "DNS:localhost" });
    expect(certificate.serialNumber).toMatch(/^01[0-9A-F]{30}$/);
    expect(Date.parse(certificate.validFrom)).toBeLessThan(Date.now());
    expect(Date.parse(certificate.validTo)).toBeGreaterThan(Date.now() + 300 * 86_400_000);
  }
});
