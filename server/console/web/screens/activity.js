// Running queries, open transactions, and who blocks whom.
/** @import { Context, Link, Listing, Query, Screen, Transaction } from "../types.js" */

import { h } from "../dom.js";
import { age, bytes, count, none, words } from "../format.js";
import { killQuery, killTransaction } from "../kill.js";
import { badge, empty, list, nodeColumn, note, sqlText, tiles } from "../widgets.js";

/**
 * @param {Screen<{queries: Listing<Query>, transactions: Listing<Transaction>, blocking: Listing<Link>,
 *   waiting: number, oldestTransaction: ?string}>} screen
 */
export function drawActivity(screen) {
  const { queries, transactions, blocking, waiting, oldestTransaction } = screen.content;
  return [
    !screen.account.seesAll && h("p", { class: "notice plain" }, "You see only this account's work. The PROCESS privilege shows everyone's."),
    tiles(
      ["Running queries", queries.total], ["Open transactions", transactions.total],
      ["Waiting for a lock", waiting, "warn"], ["Oldest transaction", age(oldestTransaction, screen.now)]),
    drawBlocking(blocking, screen), drawQueries(queries, screen), drawTransactions(transactions, screen),
  ];
}

/** @param {?(Query | Transaction)} work */
function owner(work) {
  return work ? [work.userName ?? none, note(work.connectionId ? `conn. ${work.connectionId}` : "background")] : none;
}

/** @param {Link} link */
function describe({ txId, depth, wants, transaction, query }) {
  const doing = query ? sqlText(query.sql) : h("span", {}, transaction ? "Idle in a transaction" : "A transaction that you cannot see");
  return h("div", { class: depth ? `behind depth-${Math.min(depth, 4)}` : undefined },
    doing, note(wants && `Wants ${wants.mode} on ${wants.objectId}`, h("code", {}, txId)));
}

/** @param {Listing<Link>} links @param {Context} context */
function drawBlocking(links, context) {
  return list("Who blocks whom", links, {
    key: (link) => link.txId,
    whenEmpty: empty("Nothing is waiting for a lock"),
    columns: [
      ["Transaction", "main", describe],
      ["User", "medium", (link) => owner(link.transaction)],
      nodeColumn(context, (link) => link.transaction?.node ?? null),
      ["State", "medium", (link) => badge(link.wants ? "WAITING" : "BLOCKING")],
      ["Holds up", "small number", (link) => (link.blocks ? count(link.blocks) : none)],
      ["Open for", "small number", (link) => age(link.transaction?.startTime ?? null, context.now)],
      ["", "action", (link) => killTransaction(link.txId, link.transaction, context, link.query?.sql)],
    ],
  });
}

/** @param {Listing<Query>} queries @param {Context} context */
function drawQueries(queries, context) {
  return list("Queries", queries, {
    key: (query) => query.id,
    whenEmpty: empty("No query is running", "A statement shows here for as long as it runs."),
    columns: [
      ["Statement", "main", (query) => [sqlText(query.sql ?? ""), note(query.schema, h("code", {}, query.id))]],
      ["User", "medium", owner],
      nodeColumn(context, (query) => query.node),
      ["Phase", "medium", (query) => badge(query.phase)],
      ["Rows read", "small number", (query) => [count(query.rowsRead), query.memoryBytes > 0 && note(bytes(query.memoryBytes))]],
      ["Running for", "small number", (query) => age(query.startTime, context.now)],
      ["", "action", (query) => killQuery(query, context)],
    ],
  });
}

/** @param {Listing<Transaction>} transactions @param {Context} context */
function drawTransactions(transactions, context) {
  return list("Transactions", transactions, {
    key: (tx) => tx.id,
    whenEmpty: empty("No transaction is open"),
    columns: [
      ["Transaction", "main", (tx) => [
        h("code", {}, tx.id),
        note(tx.implicit ? "Implicit" : "Explicit", words(tx.type).toLowerCase(), `${tx.priority.toLowerCase()} priority`),
      ]],
      ["User", "medium", owner],
      nodeColumn(context, (tx) => tx.node),
      ["State", "medium", (tx) => badge(tx.state)],
      ["Rows written", "small number", (tx) => count(tx.rowsWritten)],
      ["Open for", "small number", (tx) => age(tx.startTime, context.now)],
      ["", "action", (tx) => killTransaction(tx.id, tx, context)],
    ],
  });
}
