// Recent runs as bars: the height is how long each took, and the colour how it ended.
/** @import { Job } from "./types.js" */

import { h, svg } from "./dom.js";
import { between, count, duration, localTime, range, words } from "./format.js";
import { toneOf } from "./widgets.js";

/** Returns the milliseconds that a job has run for. @param {Job} job @param {string} now */
export const runTime = (job, now) => (job.startTime ? between(job.startTime, job.finishTime ?? now) : 0);

/** Returns the top of the scale: 1, 2 or 5 times a power of ten. @param {Job[]} runs @param {string} now */
function ceiling(runs, now) {
  const longest = Math.max(1, ...runs.map((run) => runTime(run, now)));
  const power = 10 ** Math.floor(Math.log10(longest));
  return power * ([1, 2, 5].find((step) => step * power >= longest) ?? 10);
}

/**
 * The newest is at the right. No bar is less than `least` percent high, so that a quick failure shows.
 * @param {Job[]} runs @param {string} now @param {?string} zone @param {{slots: number, top: number, least: number}} scale
 */
function bars(runs, now, zone, { slots, top, least }) {
  const width = 100 / slots;
  return runs.map((run, i) => {
    const ms = runTime(run, now), height = Math.max((100 * ms) / top, least);
    const x = (slots - runs.length + i + 0.14) * width;
    return svg("rect", {
      "data-key": run.id, class: `run ${toneOf(run.status)}`, rx: 1.5,
      x: `${x}%`, y: `${100 - height}%`, width: `${0.72 * width}%`, height: `${height}%`,
    }, svg("title", {}, `${localTime(run.createTime, zone)}\n${words(run.kind)}: ${words(run.status)}\n${duration(ms)}, ${count(run.rowsWritten)} rows`));
  });
}

/** @param {Job[]} runs */
const summary = (runs) => `The last ${runs.length} runs, of which ${runs.filter((run) => run.status === "FAILED").length} failed`;

/** @param {Job[]} runs @param {string} now @param {?string} zone */
export function sparkline(runs, now, zone) {
  const top = Math.max(1, ...runs.map((run) => runTime(run, now)));
  return svg("svg", { class: "spark", role: "img", "aria-label": summary(runs) }, bars(runs, now, zone, { slots: 20, top, least: 12 }));
}

/** @param {Job[]} runs At least one. @param {string} now @param {?string} zone */
export function chart(runs, now, zone) {
  const top = ceiling(runs, now), slots = Math.max(runs.length, 30);
  const first = runs[0].createTime, last = runs[runs.length - 1].createTime;
  return h("figure", { class: "chart" },
    h("div", { class: "scale" }, [duration(top), duration(top / 2), "0"].map((mark) => h("span", {}, mark))),
    svg("svg", { role: "img", "aria-label": summary(runs) },
      ["0", "50%", "100%"].map((y) => svg("line", { x1: 0, x2: "100%", y1: y, y2: y })),
      bars(runs, now, zone, { slots, top, least: 2.5 })),
    h("figcaption", {}, first === last ? localTime(last, zone) : range(first, last, zone)));
}

export function legend() {
  return h("div", { class: "legend" }, ["COMPLETED", "EXECUTING", "FAILED", "CANCELED"].map((status) => h("span", { class: toneOf(status) }, words(status))));
}
