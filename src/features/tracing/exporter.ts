import type { AgentOptions } from "node:http";
import type { Tracer } from "@opentelemetry/api";
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { systemClock, within } from "../../lifecycle/index.js";
import { version } from "../../package.js";

export type Protocol = "http/protobuf" | "http/json";

/** For a batch with its retries, whose timers keep a program alive, and so also for the last one. */
const SENDING_LIMIT = 2000;
/** Beyond this many unsent spans, new ones are dropped. */
const MOST_QUEUED = 16_384;

/** A tracer of our own, registered nowhere: a host program's OpenTelemetry stays as it is. `close` never rejects. */
export async function openExporter(protocol: Protocol): Promise<{ tracer: Tracer; close(): Promise<unknown> }> {
  const { OTLPTraceExporter } = await (protocol === "http/json"
    ? import("@opentelemetry/exporter-trace-otlp-http")
    : import("@opentelemetry/exporter-trace-otlp-proto"));
  // It reads its endpoint, headers and compression from the environment.
  const exporter = new OTLPTraceExporter({ timeoutMillis: SENDING_LIMIT, httpAgentOptions: agentOptions() });
  const provider = new TracerProvider({
    resource: defaultResource()
      .merge(resourceFromAttributes({ "service.name": "broodkit", "service.version": version() }))
      .merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor({ exporter, maxQueueSize: MOST_QUEUED, scheduledDelayMillis: 1000 })],
  });
  return {
    tracer: provider.getTracer("broodkit", version()),
    close: () => within(systemClock, SENDING_LIMIT, Promise.allSettled([provider.shutdown()])),
  };
}

/** The exporter's own limit begins only once it has connected. But any options hide the environment's certificates. */
function agentOptions(): AgentOptions | undefined {
  const certified = Object.keys(process.env).some((name: string) => /^OTEL_EXPORTER_OTLP_.*CERTIFICATE$/.test(name));
  return certified ? undefined : { keepAlive: true, timeout: SENDING_LIMIT };
}
