// The manifest's and the header's keys as JSON Schema, which also drives completion and hover.
import * as z from 'zod';
import { PARAM_KEYWORDS, PARAM_TYPES } from '../params';

export interface JsonSchema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  examples?: unknown[];
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
}

const PARAM_EXAMPLES: Record<string, unknown[]> = {
  type: PARAM_TYPES,
  format: ['date', 'date-time', 'time'],
  uniqueItems: [true, false],
};

/** Any other mapping is a param's value, so these keys only advise. */
const PARAM: JsonSchema = {
  properties: Object.fromEntries(
    [...PARAM_KEYWORDS].map(([name, [description]]) => [name, { description, examples: PARAM_EXAMPLES[name] }]),
  ),
};

export function jsonSchemaOf(keys: z.ZodObject): JsonSchema {
  return z.toJSONSchema(keys, {
    target: 'draft-7',
    // As lenient as `validate`: one item for a list, a number for text, nothing for a mapping.
    override({ jsonSchema, path }) {
      const schema = jsonSchema as JsonSchema;
      if (path.at(-1) === 'params' && schema.additionalProperties) schema.additionalProperties = PARAM;
      if (schema.type === 'array') schema.type = ['array', 'string', 'null'];
      else if (schema.type === 'object') schema.type = ['object', 'null'];
      else if (schema.type === 'string' && !schema.enum) schema.type = ['string', 'number', 'boolean'];
    },
  }) as JsonSchema;
}

export function jsonSchemaAt(
  schema: JsonSchema | undefined,
  [step, ...rest]: readonly PropertyKey[],
): JsonSchema | undefined {
  if (step === undefined || !schema) return schema;
  if (typeof step === 'number') return jsonSchemaAt(schema.items, rest);
  const { properties = {}, additionalProperties: others } = schema;
  const named = Object.hasOwn(properties, step) ? properties[String(step)] : undefined;
  return jsonSchemaAt(named ?? (typeof others === 'object' ? others : undefined), rest);
}
