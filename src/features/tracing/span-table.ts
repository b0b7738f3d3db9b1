import type { SpanContext } from "@opentelemetry/api";
import { z } from "zod";
import { ChildTable } from "../../store/child-table.js";

const span = z.object({ traceId: z.string(), spanId: z.string() });
const shape = z.object({ first: span, last: span });

/** The spans of each child's first and last run, so that a follow-up finds its trace after a restart too. */
export const SPANS = new ChildTable<{ first: SpanContext; last: SpanContext }>("spans", shape);
