import { createHash } from "node:crypto";

const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const ALPHANUMERIC = `${LETTERS}${LETTERS.toUpperCase()}0123456789`;
const SPECIALS = "!@#$%&*()-_=+[]{}<>:?";

const bytesOf = (seed, count) => createHash("shake256", { outputLength: count }).update(seed).digest();
const draw = (alphabet) => (seed, length) => {
  const bytes = bytesOf(seed, 2 * length);
  return Array.from({ length }, (_, i) => alphabet[bytes.readUInt16BE(2 * i) % alphabet.length]).join("");
};
const hex = draw("0123456789abcdef");

/** Each makes a value of about `length` characters from a seed, as the tool of its name would at random. */
export const GENERATORS = {
  random_password: draw(`${ALPHANUMERIC}${SPECIALS}`),
  "random_password without specials": draw(ALPHANUMERIC),
  "random_password without capitals": draw(`${LETTERS}0123456789${SPECIALS}`),
  "random_password without small letters": draw(`${LETTERS.toUpperCase()}0123456789${SPECIALS}`),
  "openssl rand -hex": (seed, length) => hex(seed, length + (length % 2)),
  "openssl rand -base64": (seed, length) => bytesOf(seed, Math.ceil((length * 3) / 4)).toString("base64"),
  uuid: (seed) => hex(seed, 30).replace(/(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-a$4-"),
  "AWS access key": (seed) => `AKIA${draw(`${LETTERS.toUpperCase()}234567`)(seed, 16)}`,
  "AWS secret key": (seed) => bytesOf(seed, 30).toString("base64"),
};
