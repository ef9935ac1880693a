// Serves the manual's Express routes, and asks them for each path on the command line.
import { once } from "node:events";
import express from "express";
import { addRoutes } from "./routes.mjs";

export async function printStatuses(findOrder) {
  const app = express();
  addRoutes(app, findOrder);
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  for (const path of process.argv.slice(2))
    console.log("status", (await fetch(`http://127.0.0.1:${server.address().port}${path}`)).status);
  server.closeAllConnections();
  server.close();
}
