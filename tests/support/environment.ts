// Runs before each core, sandbox or stress file. Whatever the developer's shell holds, such as a BROOD_CHILD_ID, an
// OTLP endpoint or a home with agent definitions, reaches no supervisor and no agent of a test.
const KEPT = /^(?:PATH|TMPDIR|NODE_ENV|NO_COLOR|TEST_REF_FORMAT|VITEST.*)$/;

for (const name of Object.keys(process.env)) if (!KEPT.test(name)) delete process.env[name];
process.env.HOME = "/nonexistent";
