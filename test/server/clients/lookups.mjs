// Inserts and looks up ids through node-postgres. See test_clients.py for the table and the output.
import assert from "node:assert/strict";
import pg from "pg";

const client = new pg.Client(process.argv[2]);
await client.connect();

async function first(text, ...values) {
  return (await client.query({ text, values, rowMode: "array" })).rows[0]?.[0];
}

async function lookUp(name, column, test, value, wanted) {
  const query = `SELECT ${column} FROM items WHERE ${column} ${test}`;
  assert.equal(await first(query, value), wanted);
  console.log(`${column} ${name}\t${await first(`EXPLAIN ${query}`, value)}`);
}

for (const [column, types] of [
  ["ulid", ["untyped", "text", "varchar", "uuid"]],
  ["objectid", ["untyped", "text", "varchar"]],
]) {
  for (const type of types) {
    const id = await first(`SELECT ${column}()`);
    const value = type === "uuid" ? await first("SELECT $1::ulid::uuid", id) : id;
    const [one, many] = type === "untyped" ? ["$1", "$1"] : [`$1::${type}`, `$1::${type}[]`];
    const insert = `INSERT INTO items (${column}) VALUES (${one}) RETURNING ${column}`;
    assert.equal(await first(insert, value), id);
    await lookUp(type, column, `= ${one}`, value, id);
    await lookUp(`${type}[]`, column, `= ANY (${many})`, [value], id);
  }
}

const future = await first("INSERT INTO items VALUES (ulid_at('2100-01-02')) RETURNING ulid");
await lookUp("time", "ulid", ">= $1::timestamptz", new Date("2100-01-01"), future);
await client.end();
