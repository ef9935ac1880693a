// The manual's way with snowflakes is exact, where the obvious one is not.
import assert from "node:assert/strict";
import pg from "pg";
import { listPosts } from "./manual.mjs";

const client = new pg.Client(process.argv[2]);
await client.connect();

const id = "136169504773242881";
await client.query("INSERT INTO posts VALUES ($1, 'hello')", [id]);
const [row] = (await client.query("SELECT id, to_json(posts) AS json FROM posts")).rows;
assert.equal(row.id, id);
assert.notEqual(BigInt(row.json.id), BigInt(id));
assert.deepEqual(await listPosts(client), [{ id, title: "hello" }]);
await client.end();
