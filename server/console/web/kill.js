// The Kill buttons, and the questions that they ask first.
/** @import { Content } from "./dom.js" */
/** @import { Context, Job, Query, Transaction } from "./types.js" */

import { request, statusOf } from "./api.js";
import { confirm } from "./dialogs.js";
import { h } from "./dom.js";
import { age, count, words } from "./format.js";
import { facts, nodeName } from "./widgets.js";

/**
 * @param {{kind: string, path: string, id: string, effect: string, text?: string, details: Record<string, Content>}} target
 * @param {boolean} [forbidden]
 */
function killButton({ kind, path, id, effect, text, details }, forbidden) {
  async function act() {
    try {
      await request("DELETE", `${path}/${id}`);
    } catch (error) {
      if (statusOf(error) === 404) return `The ${kind} had already ended.`;
      throw error;
    }
    return `The ${kind} was killed.`;
  }
  const onclick = () => confirm({
    title: `Kill this ${kind}?`, verb: `Kill ${kind}`, dangerous: true, act,
    body: [h("p", { class: "muted" }, effect), text && h("pre", {}, text), facts({ ...details, ID: h("code", {}, id) })],
  });
  const title = forbidden ? "Killing another account's work needs SUPER or CONNECTION_ADMIN" : undefined;
  return h("button", { class: "danger", "aria-label": `Kill ${kind}`, disabled: forbidden, title, onclick }, "Kill");
}

/** Where it cannot be told from here, the server decides. @param {Context} context @param {?string | undefined} user */
const isOthers = ({ account }, user) => !account.killsAll && user !== account.user;

/** @param {Query} query @param {Context} context */
export function killQuery(query, context) {
  return killButton({
    kind: "query", path: "sql/queries", id: query.id, text: query.sql,
    effect: "The statement is undone and its client gets error 1317. The connection and its transaction live on.",
    details: { User: query.userName, "Running for": age(query.startTime, context.now), Node: nodeName(context, query.node) },
  }, isOthers(context, query.userName));
}

/** The transaction is null if the account may not see it. @param {string} id @param {?Transaction} tx @param {Context} context @param {string} [text] */
export function killTransaction(id, tx, context, text) {
  return killButton({
    kind: "transaction", path: "transactions", id, text,
    effect: "It is rolled back and its locks are freed. Its client gets error 1317.",
    details: tx ? { User: tx.userName, "Open for": age(tx.startTime, context.now), "Rows written": count(tx.rowsWritten), Node: nodeName(context, tx.node) } : {},
  }, isOthers(context, tx?.userName));
}

/** @param {Job} job @param {Context} context */
export function killJob(job, context) {
  return killButton({
    kind: "job", path: "compute/jobs", id: job.id, text: job.subject,
    effect: "It stops, and keeps what it has already committed. Work that the server schedules is tried again later.",
    details: { Kind: words(job.kind), "Running for": job.startTime && age(job.startTime, context.now), Node: nodeName(context, job.coordinatorNodeId) },
  });
}
