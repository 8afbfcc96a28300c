import { expect, test } from "vitest";
import { isSecretEntry } from "../../../../provider/kube/mask/names.ts";

test.for([
  ["STRIPE_API_KEY", "sk_live_1"],
  ["stripeAPIKey", "x"],
  ["apikey", "x"],
  ["API_KEY2", "x"],
  ["x-api-keys", "x"],
  ["AWS_ACCESS_KEY_ID", "x"],
  ["accessKey", "x"],
  ["credentials.json", "{}"],
  ["AZURE_STORAGE_ACCOUNT_KEY", "x"],
  ["RAILS_MASTER_KEY", "x"],
  ["GPG_PASSPHRASE", "x"],
  ["DB_PASS", "x"],
  ["MYSQL_PWD", "x"],
  ["PGPASSWORD", ""],
  ["DB_PASSWORD", "123456"],
  ["DB_PASSWORD", "1234d"],
  ["DB_PASSWORD_PROD", "123456"],
  ["MAX_PASSWORD", "123456"],
  ["PASSWORD_STAGE", "123456"],
  ["API_TOKEN", "300"],
  ["API_TOKEN", "12d34d56d"],
  ["API_TOKEN", "true\nhunter2"],
  ["TOKEN_TTL", "hunter2"],
  ["API_TOKENS", "4111111111111111"],
])("%s = %j is masked", ([name, value]) => {
  expect(isSecretEntry(name, value)).toBe(true);
});

test.for([
  ["TOKEN_TTL", "300"],
  ["tokenExpiresIn", "86400"],
  ["ACCESS_TOKEN_EXPIRE_MINUTES", "30"],
  ["password.min-length", "12"],
  ["MAX_TOKENS", "4096"],
  ["TOKEN_REFRESH", "1h30m"],
  ["SECRET_SYNC", "500ms"],
  ["API_KEY_ROTATION", "90d"],
  ["ALLOW_EMPTY_PASSWORD", "yes"],
  ["USE_CREDENTIALS", "False"],
  ["BYPASS_CACHE", "x"],
  ["SSL_PASSTHROUGH", "x"],
  ["PWD", "/app"],
  ["CACHE_KEY", "x"],
  ["APP_KEYSPACE", "x"],
])("%s = %j is shown", ([name, value]) => {
  expect(isSecretEntry(name, value)).toBe(false);
});
