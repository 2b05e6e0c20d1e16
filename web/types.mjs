// Usage: node types.mjs <OPENAPI_JSON
// Writes src/data/documents.d.ts, which has a TypeScript type for each of the API's schemas. Only tsc needs that file.

import { readFileSync, writeFileSync } from "node:fs";
import { compile } from "json-schema-to-typescript";

const { components } = JSON.parse(readFileSync(0, "utf8"));
// Without a title, an enum would be spelt out wherever it is used.
for (const [name, schema] of Object.entries(components.schemas)) schema.title = name;
const anyOf = Object.keys(components.schemas).map((name) => ({ $ref: `#/components/schemas/${name}` }));
const types = await compile({ anyOf, components }, "AnyDocument", {
  additionalProperties: false,
  bannerComment: "// scripts/lint makes this file from the fields of the documents in server/report.",
});
writeFileSync(new URL("src/data/documents.d.ts", import.meta.url), types);
