// Pause, Resume and Refresh.
/** @import { CQ } from "./types.js" */

import { messageOf, request } from "./api.js";
import { confirm, toast } from "./dialogs.js";
import { h } from "./dom.js";
import { announceChange } from "./poller.js";

/** @param {CQ} cq */
export const fullName = (cq) => `${cq.schemaName}.${cq.name}`;

/** @param {string} action @param {CQ} cq @param {object} [bounds] */
const send = (action, cq, bounds) => request("POST", `cq/${action}`, { body: { schema: cq.schemaName, name: cq.name, ...bounds } });

/** @param {"Pause" | "Resume"} verb @param {CQ} cq @param {string} [label] */
function alterButton(verb, cq, label = verb) {
  async function onclick() {
    try {
      await send(verb.toLowerCase(), cq);
      toast(`${verb}d ${fullName(cq)}.`, "good");
    } catch (error) {
      toast(messageOf(error), "bad");
    }
    announceChange();
  }
  return h("button", { class: "steady", "aria-label": `${label} ${fullName(cq)}`, onclick }, label);
}

/** @param {CQ} cq */
function askToRefresh(cq) {
  /** @param {string} label @param {string} placeholder */
  const bound = (label, placeholder) =>
    h("label", {}, label, h("input", { name: label.toLowerCase(), placeholder, autocomplete: "off", spellcheck: "false" }));
  confirm({
    title: `Refresh ${fullName(cq)}?`, verb: "Start refresh",
    body: [
      h("p", { class: "muted" }, `A job recomputes the ended windows that lie wholly in this time, and replaces their rows in ${cq.target ?? "the target"}. Buckets that have lost rows to retention stay as they are.`),
      h("div", { class: "pair" }, bound("From", "The oldest source row"), bound("To", "Now")),
      h("small", {}, "Both are optional. Write ", h("time", {}, "2026-01-31"), " or ", h("time", {}, "2026-01-31 09:00"), `, in ${cq.timeZone ?? "the query's zone"}.`),
    ],
    async act(form) {
      await send("refresh", cq, { from: String(form.get("from")).trim(), to: String(form.get("to")).trim() });
      return `Started a job to refresh ${fullName(cq)}.`;
    },
  });
}

/** RESUME also retries a failing query at once. @param {CQ} cq */
export const retryButton = (cq) => cq.state === "FAILING" && alterButton("Resume", cq, "Retry now");

/** @param {CQ} cq */
export function cqButtons(cq) {
  return h("div", { class: "buttons" },
    alterButton(cq.state === "PAUSED" ? "Resume" : "Pause", cq),
    h("button", { "aria-label": `Refresh ${fullName(cq)}`, onclick: () => askToRefresh(cq) }, "Refresh"));
}
