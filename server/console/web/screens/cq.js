// One continuous query.
/** @import { Context, CQ, CQWindow, Job, Screen } from "../types.js" */

import { chart, legend } from "../chart.js";
import { cqButtons, fullName, retryButton } from "../cq-actions.js";
import { h } from "../dom.js";
import { range, words } from "../format.js";
import { killJob } from "../kill.js";
import { empty, facts, moment, note, panel, table, tiles, toneOf } from "../widgets.js";
import { addressOf, lagOf, nextRun } from "./cqs.js";
import { failureOf, jobColumns, rangeOf } from "./jobs.js";

/** @param {Screen<{query: CQ, upstream: ?CQ, runs: Job[], windows: ?CQWindow[], windowsError?: string}>} screen */
export function drawCQ(screen) {
  const { query: cq, upstream, runs, windows, windowsError } = screen.content;
  return [
    h("div", { class: "toolbar", "data-key": "toolbar" }, h("a", { href: "#/cqs" }, "← All queries"), cqButtons(cq)),
    tiles(["State", words(cq.state), toneOf(cq.state)], ["Lag", lagOf(cq)], ["Next run", nextRun(cq, screen)], ["Discarded windows", cq.discarded, "warn"]),
    cq.lastError && h("div", { class: "notice bad toolbar", "data-key": "error" }, h("p", {}, h("strong", {}, "Last error: "), cq.lastError), retryButton(cq)),
    cq.state === "WAITING" && h("p", { class: "notice warn", "data-key": "waiting" }, "It waits for ",
      upstream ? h("a", { href: addressOf(upstream) }, fullName(upstream)) : "another query", ` to finish writing ${cq.source}.`),
    panel("Recent runs", note("How long each took"), runs.length
      ? [chart(runs, screen.now, cq.timeZone), h("footer", {}, legend())]
      : empty("No runs to show", screen.account.seesAll ? "Refresh computes the windows that have already ended." : "Another account's runs show with the PROCESS privilege.")),
    h("div", { class: "pair" },
      panel("Next windows", note(cq.timeZone), windowsError ? empty("They cannot be listed", windowsError) : drawWindows(windows ?? [], cq, screen)),
      panel("Settings", null, facts({
        Source: cq.source, Target: cq.target, Every: cq.every, "Start offset": cq.startOffset, "End offset": cq.endOffset,
        "Time zone": cq.timeZone, "Timeout policy": cq.timeoutPolicy && words(cq.timeoutPolicy), "Runs as": cq.definer,
      }))),
    runs.length > 0 && drawLatest(runs, cq, screen),
    cq.definition && panel("Definition", null, h("pre", {}, cq.definition)),
  ];
}

/** @param {CQWindow[]} windows @param {CQ} cq @param {Context} context */
function drawWindows(windows, cq, context) {
  return table(windows, (w) => String(w.occurrence), [
    ["Window", "main", (w) => h("span", { title: `${w.start} → ${w.end}` }, range(w.start, w.end, cq.timeZone))],
    ["Due", "medium number inline", (w) => moment(w.execution, context)],
  ]);
}

/** Lists the newest runs, and any older one that has not ended. @param {Job[]} runs @param {CQ} cq @param {Context} context */
function drawLatest(runs, cq, context) {
  const latest = runs.filter((run, i) => i >= runs.length - 5 || !run.finishTime).reverse();
  return panel("Latest jobs", note(cq.timeZone), table(latest, (job) => job.id, [
    ["Job", "main", (job) => [words(job.kind), note(rangeOf(job, cq.timeZone)), failureOf(job)]],
    ...jobColumns(context, "Finished"),
    ["", "action", (job) => !job.finishTime && killJob(job, context)],
  ]));
}
