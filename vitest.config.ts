import { defineConfig } from "vitest/config";

/** These need the build or the pinned tools, or take seconds, but need no cluster. */
const INTEGRATION = [
  "test/provider/cli/*.test.ts",
  "test/provider/helm/{limits,load,pull,render,set}.test.ts",
  "test/provider/render/{artifact,render}.test.ts",
  "test/provider/start.test.ts",
  "test/schema/**/*.test.ts",
  "test/scripts/release/*.test.ts",
  "test/scripts/script.test.ts",
];

const MODEL = "test/provider/engine/{model,sweep}.test.ts";

export default defineConfig({
  test: {
    // With fewer, two cores stand idle while tests wait for controllers.
    maxWorkers: 3,
    coverage: {
      provider: "v8",
      include: ["{provider,schema}/**/*.ts"],
      exclude: ["**/generated/**"],
      reporter: ["text", "html"],
    },
    projects: [
      // Projects start in the order of their names, and this one's minute should not come last.
      {
        test: { name: "core-model", include: [MODEL], setupFiles: "test/support/model/setup.ts", testTimeout: 600_000 },
      },
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/e2e/**", MODEL, ...INTEGRATION],
          // A new process for each file would take longer than its tests.
          isolate: false,
          testTimeout: 120_000,
        },
      },
      { test: { name: "integration", include: INTEGRATION, testTimeout: 120_000 } },
      {
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          testTimeout: 300_000,
          hookTimeout: 180_000,
        },
      },
    ],
  },
});
