// The list of continuous queries.
/** @import { Context, Counts, CQ, Job, Listing, Screen } from "../types.js" */

import { sparkline } from "../chart.js";
import { cqButtons, fullName } from "../cq-actions.js";
import { h } from "../dom.js";
import { between, duration, none, relative } from "../format.js";
import { badge, empty, errorText, list, note, tiles } from "../widgets.js";

/** @param {CQ} cq */
export const addressOf = (cq) => `#/cq?${new URLSearchParams({ schema: cq.schemaName, name: cq.name })}`;

/** @param {CQ} cq */
export const lagOf = (cq) => (cq.lagMs ? duration(cq.lagMs) : "None");

/** @param {CQ} cq @param {Context} context */
export function nextRun(cq, { now }) {
  if (cq.state === "PAUSED" || !cq.nextExecutionTime) return none;
  return between(now, cq.nextExecutionTime) > 0 ? relative(cq.nextExecutionTime, now) : "Due";
}

/** @param {Screen<{queries: Listing<CQ>, runs: Record<string, Job[]>, states: Counts}>} screen */
export function drawCQs(screen) {
  const { queries, runs, states } = screen.content;
  return [
    tiles(["Active", states.ACTIVE ?? 0], ["Failing", states.FAILING ?? 0, "bad"], ["Waiting on another", states.WAITING ?? 0, "warn"], ["Paused", states.PAUSED ?? 0]),
    list("Queries", queries, {
      key: addressOf,
      whenEmpty: empty("No continuous queries", "CREATE CONTINUOUS QUERY makes one. You see those of the databases where you have the EVENT privilege."),
      columns: [
        ["Name", "main", (cq) => [
          h("a", { href: addressOf(cq) }, h("strong", {}, fullName(cq))),
          note(cq.every && `Every ${cq.every}`, cq.source && `${cq.source} → ${cq.target}`), errorText(cq.lastError),
        ]],
        ["State", "small", (cq) => badge(cq.state)],
        ["Lag", "medium", lagOf],
        ["Next run", "medium", (cq) => nextRun(cq, screen)],
        ["Recent runs", "runs", (cq) => (runs[cq.subject].length ? sparkline(runs[cq.subject], screen.now, cq.timeZone) : none)],
        ["", "actions", cqButtons],
      ],
    }),
  ];
}
