// Claims one run and completes it, with a client that is generated from AME's description:
//
//   npm install && npm run build && npm start
//
// It shows the types and the calls, and is no agent: it answers a probe without connecting, and hands back any other run.
import createClient from "openapi-fetch";
import type { components, paths } from "./ame.js";

type ClaimedRun = components["schemas"]["ClaimedRun"];

const { AME_URL, AME_TOKEN, AME_SYSTEM = "" } = process.env;
const ame = createClient<paths>({ baseUrl: AME_URL, headers: { Authorization: `Bearer ${AME_TOKEN}` } });

async function report({ id, kind, lease }: ClaimedRun) {
  const params = { path: { id } };
  if (kind === "probe") {
    return ame.POST("/api/v3.1/ingest/run/{id}/complete", { params, body: { lease } });
  }
  return ame.POST("/api/v3.1/ingest/run/{id}/fail", { params, body: { lease, interrupted: true } });
}

const claimed = await ame.POST("/api/v3.1/ingest/claim/for/{system}", {
  params: { path: { system: AME_SYSTEM } },
  body: { supports: ["probe"], waitSeconds: 30 },
});
if (!claimed.data) {
  throw new Error(claimed.error.detail);
}
for (const run of claimed.data.runs) {
  const reported = await report(run);
  if (!reported.data) {
    throw new Error(reported.error.detail);
  }
  console.log(`The ${run.kind} ${run.definition?.alias ?? run.id} has the status ${reported.data.status}.`);
}
