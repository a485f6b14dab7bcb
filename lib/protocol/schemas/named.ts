/**
 * Makes the named schemas of /api/openapi.json. Each is built from a function when the document is first asked
 * for, so a role holds no schema of a reply until then.
 */
import { z } from "zod";

/** `Value` with every field present at every depth, so that a missing optional field counts as a difference. */
type Spelled<Value> = Value extends readonly unknown[] ? { [At in keyof Value]: Spelled<Value[At]> }
  : Value extends object ? { [Name in keyof Declared<Value>]-?: { is: Spelled<Declared<Value>[Name]> } }
  : Value;

/** `Value` without its index signature. */
type Declared<Value> = { [Name in keyof Value as string extends Name ? never : Name]: Value[Name] };

type Mutual<One, Other> = [One, Other] extends [Other, One] ? true : false;
type Same<One, Other> = Mutual<One, Other> extends true ? Mutual<Spelled<One>, Spelled<Other>> : false;

/** The names of the fields that only one of the two has, or that the two have with different types. */
type Differing<One, Other> = {
  [Name in keyof One | keyof Other]: Name extends keyof One & keyof Other
    ? Same<Pick<One, Name>, Pick<Other, Name>> extends true ? never : Name
    : Name;
}[keyof One | keyof Other];

type Mismatch = "must be the same in the schema and in its TypeScript type";

type Matching<Value, Fields extends z.ZodRawShape> = Record<
  Differing<Declared<Value>, z.output<z.ZodObject<Fields>>>,
  Mismatch
>;

/** The schema of a shape that has no TypeScript type of its own. The type follows from the schema. */
export function named<Value>(name: string, build: () => z.ZodType<Value>): z.ZodType<Value> {
  const schema = z.lazy(build);
  z.globalRegistry.add(schema, { id: name });
  return schema;
}

/**
 * The schema of an interface, as in `const SITE: z.ZodType<Site> = objectOf("Site", () => ({ ... }))`. The type
 * checker names each field that only one of the two has, or that differs between them.
 */
export function objectOf<Value, Fields extends z.ZodRawShape>(
  name: string,
  fields: () => Fields & NoInfer<Matching<Value, Fields>>,
): z.ZodType<Value> {
  return named(name, () => z.object(fields() as Fields)) as z.ZodType<Value>;
}

/** As `objectOf`, for a union or a tuple. */
export function exactly<Value, Schema extends z.ZodType>(
  name: string,
  build: () => Schema & NoInfer<Same<Value, z.output<Schema>> extends true ? unknown : Mismatch>,
): z.ZodType<Value> {
  return named(name, build) as z.ZodType<Value>;
}

/** The schema of a time in ISO 8601, in UTC. */
export function time(): z.ZodString {
  return z.string().meta({ format: "date-time" });
}
