// Works with the manual's Drizzle schema.
import assert from "node:assert/strict";
import { eq, inArray, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { printStatuses } from "./express.mjs";
import { orders } from "./schema.mjs";

const db = drizzle(process.env.DATABASE_URL);
const find = (condition) => db.select().from(orders).where(condition).orderBy(orders.id);

const [old, order] = await db
  .insert(orders)
  .values([{ id: "01ARYZ6S41TSV4RRFFQ69G5FAV", total: 1 }, { total: 2 }])
  .returning();
assert.match(order.id, /^[0-9A-Z]{26}$/);
assert.deepEqual(await find(inArray(orders.id, [order.id, old.id])), [old, order]);
const since = new Date("2020-01-01");
assert.deepEqual(await find(sql`${orders.id} >= ${since}::timestamptz`), [order]);

await printStatuses(async (id) => (await find(eq(orders.id, id)))[0]);
await db.$client.end();
