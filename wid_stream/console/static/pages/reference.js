// The OpenAPI page, drawn from the daemon's own schema.

import { api, download } from "../api.js";
import { button, fill, h, heading, prose, sentence } from "../ui.js";

export async function reference(root) {
  const { info, paths, components } = await api("GET", "/openapi.json");

  /** A schema, written much as its JSON would look. */
  function shape(schema, indent = "") {
    if (schema.$ref) return shape(components.schemas[schema.$ref.split("/").at(-1)], indent);
    if (schema.anyOf) return schema.anyOf.map((each) => shape(each, indent)).join(" | ");
    if (schema.enum) return schema.enum.map((each) => JSON.stringify(each)).join(" | ");
    if (schema.type === "array")
      return `[${(schema.prefixItems ?? [schema.items]).map((each) => shape(each, indent)).join(", ")}]`;
    if (!schema.properties) return schema.type ?? "any";
    const line = ([key, value]) => {
      const optional = schema.required?.includes(key) ? "" : "?";
      return `${indent}  ${key}${optional}: ${shape(value, `${indent}  `)}${value.description ? `  // ${value.description}` : ""}\n`;
    };
    return `{\n${Object.entries(schema.properties).map(line).join("")}${indent}}`;
  }

  function body(title, content = {}) {
    const part = ([type, { schema }]) => [
      h("h3", `${title}: ${type}`),
      type.endsWith("json") && schema && h("pre", shape(schema)),
    ];
    return Object.entries(content).map(part);
  }

  function operation({ path, method, summary, description, security, parameters = [], requestBody, responses }) {
    const roles = security?.flatMap((each) => each.token) ?? [];
    const parameter = (each) =>
      h(
        "li",
        h("code", each.name),
        ` ${shape(each.schema)}, in the ${each.in}${each.required ? "" : ", optional"}. `,
        each.description,
      );
    return h(
      "details",
      h(
        "summary",
        h(`b.method.${method}`, method.toUpperCase()),
        h("code", path),
        h("span.muted", sentence(summary.toLowerCase()).replace(/ i$/, " I")),
      ),
      h("p", prose(description)),
      h("p.muted", security ? `Roles: ${[...new Set(roles)].join(", ")}` : "No token is needed."),
      parameters.length > 0 && [h("h3", "Parameters"), h("ul", parameters.map(parameter))],
      body("Request", requestBody?.content),
      responses[200] ? body("Response", responses[200].content) : h("h3", "Response: 204, with no body"),
    );
  }

  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, each]) => ({ path, method, ...each })),
  );
  const tags = [...new Set(operations.map((each) => each.tags[0]))];
  fill(
    root,
    heading(
      "API",
      button("Download openapi.json", () => download("/openapi.json", "openapi.json")),
    ),
    h("p.muted", prose(info.description)),
    tags.map((tag) => [
      h("h2", tag),
      h("div.card.operations", operations.filter((each) => each.tags[0] === tag).map(operation)),
    ]),
  );
}
