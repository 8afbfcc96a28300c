import { expect, test } from "vitest";
import { runProgram } from "../../../provider/system/program.ts";

const sh = (script, options) => runProgram("/bin/sh", ["-c", script], options);

test("output is whole, even where a character spans two pieces", async () => {
  const result = await sh("printf '\\303'; sleep 0.05; printf '\\251\\n'; echo bad >&2; exit 3");
  expect(result).toEqual({ ending: "exited", exitCode: 3, stdout: "é\n", stderr: "bad\n" });
});

test("output that comes after the program has ended is waited for", async () => {
  expect((await sh("(sleep 0.1; echo late) & exit 1")).stdout).toBe("late\n");
});

test("the environment is this process's, with changes", async () => {
  const { stdout } = await sh('echo "$PATH ${HOME-unset} $MORE"', { env: { HOME: undefined, MORE: "x" } });
  expect(stdout).toBe(`${process.env.PATH} unset x\n`);
});

test.for([
  ["ENOENT", "/no such/program", []],
  ["EACCES", "/etc/passwd", []],
  ["ENOTDIR", "/bin/sh/below", []],
  ["E2BIG", "/bin/sh", ["x".repeat(5e6)]],
  ["EINVAL", "/bin/sh", ["\0"]],
])("a program that cannot start gives %s", async ([code, file, args]) => {
  expect(await runProgram(file, args)).toMatchObject({ ending: "not started", stderr: code });
});

test.for([
  ["timed out", "sleep 600 & wait", () => ({ timeoutMs: 50 })],
  ["cancelled", "sleep 600 & wait", () => ({ signal: AbortSignal.timeout(50) })],
  ["cancelled", "exit 0", () => ({ signal: AbortSignal.abort() })],
  ["killed", "kill -9 $$", () => ({})],
])("%s: %s", async ([ending, script, options]) => {
  expect(await sh(script, options())).toMatchObject({ ending, exitCode: undefined });
});

test("a program that never stops writing is killed", async () => {
  expect((await sh("exec yes")).ending).toBe("killed");
});
