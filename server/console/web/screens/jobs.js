// Compute jobs, running and finished.
/** @import { Context, Counts, Job, Listing, Screen } from "../types.js" */
/** @import { Column } from "../widgets.js" */

import { runTime } from "../chart.js";
import { h } from "../dom.js";
import { count, duration, none, range, words } from "../format.js";
import { killJob } from "../kill.js";
import { badge, empty, errorText, list, moment, nodeColumn, note, sqlText, tiles } from "../widgets.js";

/** @param {Screen<{running: Listing<Job>, finished: Listing<Job>, statuses: Counts}>} screen */
export function drawJobs(screen) {
  const { running, finished, statuses } = screen.content;
  const key = (/** @type {Job} */ job) => job.id;
  /** @type {Column<Job>} */
  const subject = ["Job", "main", (job) => [
    job.kind === "STATEMENT" ? sqlText(job.subject) : h("strong", {}, job.subject),
    note(words(job.kind), rangeOf(job) || h("code", {}, job.id)), failureOf(job),
  ]];
  return [
    tiles(
      ["Executing", statuses.EXECUTING ?? 0], ["Queued", statuses.QUEUED ?? 0],
      ["Completed", statuses.COMPLETED ?? 0], ["Failed", statuses.FAILED ?? 0, "bad"]),
    list("Running", running, {
      key, whenEmpty: empty("No job is running", "SUBMIT JOB, continuous queries and maintenance start them."),
      columns: [subject, ...jobColumns(screen, "Progress"), ["", "action", (job) => killJob(job, screen)]],
    }),
    list("History", finished, {
      key, whenEmpty: empty("No job has finished yet"),
      columns: [subject, ...jobColumns(screen, "Finished")],
    }),
  ];
}

/** @param {Job} job @param {?string} [zone] */
export const rangeOf = (job, zone) => job.rangeStart && job.rangeEnd && range(job.rangeStart, job.rangeEnd, zone);

/** A cancelled job's error says only that it was. @param {Job} job */
export const failureOf = (job) => job.status === "FAILED" && errorText(job.error);

/** @param {Job} job @param {Context} context */
function progress(job, context) {
  if (job.finishTime) return moment(job.finishTime, context);
  if (job.startTime && !job.progress) return [h("progress", { "aria-label": "Progress" }), note("No estimate")];
  const percent = Math.floor(100 * job.progress);
  return [h("progress", { max: 100, value: percent, "aria-label": "Progress" }), note(`${percent}%`)];
}

/** @param {Context} context @param {string} ending The heading over the progress, or the time of finishing. @returns {(Column<Job> | false)[]} */
export function jobColumns(context, ending) {
  return [
    nodeColumn(context, (job) => job.coordinatorNodeId),
    ["Status", "medium", (job) => badge(job.status)],
    [ending, "medium", (job) => progress(job, context)],
    ["Rows written", "small number", (job) => count(job.rowsWritten)],
    ["Duration", "small number", (job) => (job.startTime ? duration(runTime(job, context.now)) : none)],
  ];
}
