import type { CompletionContext } from "@codemirror/autocomplete";
import { PostgreSQL, sql } from "@codemirror/lang-sql";
import type { Catalog } from "../api/reads";

const spelled = (name: string) => (/^[a-z_]\w*$/i.test(name) ? name : `"${name.replaceAll('"', '""')}"`);

/** The library offers a column only after its table and a dot. These are of the tables that the statement names. */
function bareColumns(tables: Catalog["tables"], context: CompletionContext) {
  const word = context.matchBefore(/[\w.]+/);
  if (word ? word.text.includes(".") : !context.explicit) return null;
  if (context.tokenBefore(["String", "LineComment", "BlockComment"])) return null;
  const statement = context.state.doc.toString().toLowerCase();
  const options = tables
    .filter(({ sql_name }) => statement.includes(sql_name.toLowerCase()))
    .flatMap(({ columns }) => columns)
    .map(({ name, type }) => ({ label: name, apply: spelled(name), detail: type, boost: 1 }));
  return { from: word?.from ?? context.pos, options, validFor: /^\w*$/ };
}

/** SQL, with completion of keywords, tables and columns. */
export function sqlLanguage(tables: Catalog["tables"]) {
  const schema = Object.fromEntries(tables.map(({ name, columns }) => [name, columns.map((column) => column.name)]));
  const support = sql({ dialect: PostgreSQL, schema, upperCaseKeywords: true });
  const autocomplete = (context: CompletionContext) => bareColumns(tables, context);
  return [support, support.language.data.of({ autocomplete })];
}
