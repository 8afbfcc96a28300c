import { expect, test } from "vitest";
import { Session } from "../../../../provider/lifecycle/session.ts";
import { createChartResource } from "../../../../provider/resources/chart/resource.ts";
import { CHART_STATE_VERSION } from "../../../../schema/chart.ts";

test("a stored override keeps every digit of a long integer, so that it still equals the configuration", () => {
  const chart = createChartResource(new Session(new AbortController().signal));
  const overrides = '{"type":["object",{"widget:spec.id":"number"}],"value":{"widget:spec.id":9007199254740993}}';
  const values = chart.upgrade(CHART_STATE_VERSION, `{"name":"shop","overrides":${overrides}}`);
  expect(values.overrides.value).toEqual({ "widget:spec.id": 9007199254740993n });
});
