// GitHub's published OpenAPI description, as a check on requests and answers.
import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";

const FILE = ".ci/tools/github-api/node_modules/@octokit/openapi/generated/api.github.com.json";

// OpenAPI 3.0 lets `nullable` stand without a type, or beside an enum that lacks null, and JSON Schema does not.
const description = JSON.parse(readFileSync(FILE, "utf8"), (_, value) => {
  if (value?.nullable !== true) return value;
  const { nullable: __, ...schema } = value;
  return { anyOf: [{ type: "null" }, schema], isNullable: true };
});
const ajv = addFormats(new Ajv({ strict: false, logger: false, allErrors: true }));
ajv.addSchema({ components: { schemas: description.components.schemas } }, "github");

const resolved = (node) =>
  node?.$ref
    ? resolved(
        node.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], description),
      )
    : node;
const validators = new Map();

function faultsIn(schema, value) {
  const text = JSON.stringify(schema).replaceAll('"#/components', '"github#/components');
  const validate = validators.get(text) ?? validators.set(text, ajv.compile(JSON.parse(text))).get(text);
  return validate(value) ? [] : [ajv.errorsText(validate.errors)];
}

/** The operation for a request. A fixed word of a path outranks a parameter. */
export function operationFor(method: string, url: URL) {
  const words = url.pathname.split("/");
  const matches = (route) => {
    const parts = route.split("/");
    return parts.length === words.length && parts.every((part, at) => part.startsWith("{") || part === words[at]);
  };
  const [route] = Object.keys(description.paths)
    .filter((each) => matches(each) && description.paths[each][method.toLowerCase()])
    .sort((a, b) => a.split("{").length - b.split("{").length);
  if (!route) return undefined;
  const { parameters = [], requestBody, responses } = description.paths[route][method.toLowerCase()];
  const inPath = route
    .split("/")
    .flatMap((part, at) => (part.startsWith("{") ? [[part.slice(1, -1), decodeURIComponent(words[at])]] : []));
  const given = Object.fromEntries([...inPath, ...url.searchParams]);
  const schemaOf = (status) => resolved(responses[status])?.content?.["application/json"]?.schema;
  return {
    name: `${method} ${route.replace("/repos/{owner}/{repo}", "")}`.trim(),
    given,
    requestFaults(body) {
      const ofParameters = Object.entries(given).flatMap(([name, value]) => {
        const { schema } = parameters.map(resolved).find((each) => each.name === name) ?? {};
        return schema ? faultsIn(schema, schema.type === "integer" ? Number(value) : value) : `no parameter ${name}`;
      });
      const schema = requestBody?.content["application/json"].schema;
      if (!schema) return body ? [...ofParameters, "it takes no body"] : ofParameters;
      return [...ofParameters, ...faultsIn({ ...schema, additionalProperties: false }, body)];
    },
    /** The answer with every other field that it must have. */
    completed: (status, answer) => (schemaOf(status) ? filled(schemaOf(status), answer) : answer),
    /** GitHub's manual gives these statuses for every route, and its description only for some. */
    answerFaults(status, answer) {
      if (schemaOf(status)) return faultsIn(schemaOf(status), answer);
      if (status in responses || status === 304) return [];
      const isGeneral = [401, 403, 429, 502].includes(status);
      return isGeneral ? faultsIn({ $ref: "#/components/schemas/basic-error" }, answer) : [`no status ${status}`];
    },
  };
}

const SAMPLES = { "date-time": "2026-01-01T00:00:00Z", uri: "https://example.com/", email: "a@example.com" };

function filled(node, given?) {
  const schema = resolved(node);
  if (given === null || (given === undefined && schema.isNullable)) return null;
  const other = schema.anyOf?.[schema.isNullable ? 1 : 0] ?? schema.oneOf?.[0] ?? schema.allOf?.[0];
  if (other) return filled(other, given);
  if (schema.type === "array") return (given ?? []).map((item) => filled(schema.items, item));
  if (schema.type !== "object")
    return given ?? schema.enum?.[0] ?? { string: SAMPLES[schema.format] ?? "", boolean: false }[schema.type] ?? 0;
  const names = [...new Set([...(schema.required ?? []), ...Object.keys(given ?? {})])];
  return Object.fromEntries(
    names.map((name) => {
      if (!schema.properties?.[name]) throw new Error(`GitHub gives no field ${name} in ${schema.title}.`);
      return [name, filled(schema.properties[name], given?.[name])];
    }),
  );
}
