// The API's types under short names, for the viewer's JSDoc.

type Schemas = import("../../sdk/typescript/src/schema.js").components["schemas"];
type Run = Schemas["Run"];
type Step = Schemas["Step"];
type ActionRecord = Schemas["ActionRecord"];
type Session = Schemas["Session"];
type Content = Node | string | number | null | undefined | false | Content[];

/** What a page is given. `signal` ends when the reader leaves it. */
interface Visit {
  id: string;
  query: URLSearchParams;
  signal: AbortSignal;
}

interface JSON {
  parse(text: string, reviver: (key: string, value: unknown, context?: { source: string }) => unknown): unknown;
  rawJSON(text: string): object;
  isRawJSON?(value: unknown): boolean;
}
