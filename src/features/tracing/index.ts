import type { Environment } from "../../lifecycle/index.js";
import { defineFeature } from "../feature.js";
import type { Protocol } from "./exporter.js";
import { SPANS } from "./span-table.js";

/**
 * Traces every run, if the standard variables ask for it. Otherwise nothing of OpenTelemetry is loaded.
 * The spans that are left are sent when the supervisor closes.
 */
export const tracing = defineFeature({
  migrations: { 3: SPANS.definition },
  async hooks(core) {
    const { scope } = core;
    const protocol = wantedProtocol(process.env);
    if (!protocol) return {};
    const [{ openExporter }, { Spans }] = await Promise.all([import("./exporter.js"), import("./spans.js")]);
    const { tracer, close } = await openExporter(protocol);
    const spans = new Spans(core, tracer);
    scope.defer(close);
    scope.defer(() => spans.endAll());
    return spans;
  },
});

/** These variables are often set for some other program, so a value that we cannot serve stops no run. */
function wantedProtocol(env: Environment): Protocol | undefined {
  const otlp = (name: string): string | undefined =>
    env[`OTEL_EXPORTER_OTLP_TRACES_${name}`]?.trim() || env[`OTEL_EXPORTER_OTLP_${name}`]?.trim() || undefined;
  const endpoint = otlp("ENDPOINT");
  const exporters = env.OTEL_TRACES_EXPORTER?.trim() || (endpoint ? "otlp" : "none");
  if (env.OTEL_SDK_DISABLED?.trim().toLowerCase() === "true" || !/\botlp\b/i.test(exporters)) return undefined;

  // The exporter would pass over such an endpoint, and send to its default one instead.
  if (endpoint && !(/^https?:\/\//i.test(endpoint) && URL.canParse(endpoint))) {
    return decline("the OTLP endpoint is not a URL. Give one such as http://localhost:4318.");
  }
  const protocol = otlp("PROTOCOL") ?? "http/protobuf";
  if (protocol === "http/protobuf" || protocol === "http/json") return protocol;
  return decline(
    "it speaks OTLP only over HTTP. Set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL to http/protobuf or http/json.",
  );
}

function decline(why: string): undefined {
  process.emitWarning(`broodkit exports no traces: ${why}`);
}
