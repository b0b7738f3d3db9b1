import { z } from "zod";
import { trustProject } from "../../config/trust.js";
import { resolveFrom } from "../../config/working-directory.js";
import { method } from "../call.js";
import { catalogOf } from "../catalog.js";

/** All that the caller could run. */
export const agents = method({
  input: z.strictObject({}),
  access: "tree",
  route: "read",
  handle: (call) => catalogOf(call, call.cwd, call.env ?? {}, call.mayRead),
});

/** Trusts the settings of the project that the caller is in. */
export const trust = method({
  input: z.strictObject({}),
  access: { only: "person", act: "trusts a project" },
  handle: ({ home, cwd, originalDirectory }) => trustProject(home, originalDirectory(resolveFrom(cwd))),
});
