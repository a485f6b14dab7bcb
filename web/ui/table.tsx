import type { ComponentChildren, HTMLAttributes, VNode } from "preact";

export interface Column<Row> {
  head: string;
  cell(row: Row): ComponentChildren;
  /** "number" aligns right, "text" may wrap, "extra" is left out on a phone, and "phone-only" elsewhere. */
  class?: string;
}

/** Links the rows to another view, such as a map, so that pointing at an item in either view marks it in both. */
export interface Pointing {
  key: string | null;
  onPoint(key: string | null): void;
}

interface TableProps<Row> {
  rows: readonly Row[];
  columns: Column<Row>[];
  keyOf(row: Row): string | number;
  /** Shown in place of a table without rows. */
  empty?: VNode;
  pointing?: Pointing;
}

export function Table<Row>({ rows, columns, keyOf, empty, pointing }: TableProps<Row>): VNode {
  if (rows.length === 0 && empty) return empty;
  const pointingAt = (key: string): HTMLAttributes<HTMLTableRowElement> | undefined =>
    pointing && {
      class: key === pointing.key ? "pointed" : undefined,
      onMouseEnter: () => pointing.onPoint(key),
      onMouseLeave: () => pointing.onPoint(null),
      onFocusIn: () => pointing.onPoint(key),
    };
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.head} scope="col" class={column.class}>
                {column.head || <span class="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)} {...pointingAt(String(keyOf(row)))}>
              {columns.map((column) => <td key={column.head} class={column.class}>{column.cell(row)}</td>)}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A cell's main value with a quieter line under it. */
export function Noted({ note, children }: { note: ComponentChildren; children: ComponentChildren }): VNode {
  return <>{children}{note && <div class="note">{note}</div>}</>;
}
