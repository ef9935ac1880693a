// Works with the manual's Prisma model.
import assert from "node:assert/strict";
import { PrismaPg } from "@prisma/adapter-pg";
import { printStatuses } from "./express.mjs";
import { PrismaClient } from "./generated/client.ts";

const adapter = new PrismaPg({ connectionString: process.env.DATABASE_URL });
const prisma = new PrismaClient({ adapter });

const old = await prisma.order.create({ data: { id: "01ARYZ6S41TSV4RRFFQ69G5FAV", total: 1 } });
const order = await prisma.order.create({ data: { total: 2 } });
const { id } = order;
assert.match(id, /^[0-9A-Z]{26}$/);
assert.deepEqual(await prisma.order.findUnique({ where: { id } }), order);
assert.deepEqual(await prisma.order.findMany({ where: { id: { in: [id, id] } } }), [order]);
assert.deepEqual(await prisma.order.findMany({ where: { id: { gt: old.id } } }), [order]);
assert.deepEqual(await prisma.order.findMany({ orderBy: { id: "desc" } }), [order, old]);

const since = new Date("2020-01-01");
assert.deepEqual(await prisma.$queryRaw`SELECT * FROM orders WHERE id >= ${since}::timestamptz`, [
  order,
]);
assert.equal((await prisma.order.update({ where: { id }, data: { total: 3 } })).total, 3);

await printStatuses((id) => prisma.order.findUnique({ where: { id } }));
await prisma.$disconnect();
