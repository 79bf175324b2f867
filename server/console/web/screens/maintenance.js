// What each table is owed, and when it last had it.
/** @import { Context, Counts, Duty, Listing, Screen } from "../types.js" */
/** @import { Column } from "../widgets.js" */

import { h } from "../dom.js";
import { words } from "../format.js";
import { badge, empty, errorText, list, moment, nodeName, note, tiles } from "../widgets.js";

const activities = ["COMPACT", "EXPIRE", "CLEANUP", "ANALYZE", "RETAIN"];

/** @param {Screen<{tables: Listing<Duty[]>, states: Counts, failing: number}>} screen */
export function drawMaintenance(screen) {
  const { tables, states, failing } = screen.content;
  return [
    tiles(["Running", states.RUNNING ?? 0], ["Owed", states.OWED ?? 0], ["Idle", states.IDLE ?? 0], ["Last run failed", failing, "bad"]),
    list("Tables", tables, {
      key: ([duty]) => JSON.stringify([duty.schemaName, duty.tableName]),
      whenEmpty: empty("No tables to maintain", "You see the tables that you may read or alter."),
      columns: [["Table", "main", describe], ...activities.map((activity) => activityColumn(activity, screen))],
    }),
  ];
}

/** @param {Duty[]} duties Those of one table. */
function describe(duties) {
  const [{ schemaName, tableName }] = duties;
  const options = new Set(duties.flatMap((duty) => duty.policy?.split(/(?<='),? (?=[a-z/])/) ?? []));
  return [
    h("strong", {}, tableName ? `${schemaName}.${tableName}` : "Orphaned data"),
    note([...options]),
    ...duties.map((duty) => duty.heldBackBy && note(`${words(duty.activity)} is held back by ${duty.heldBackBy}`)),
    ...duties.map((duty) => duty.lastError && errorText(`${words(duty.activity)}: ${duty.lastError}`)),
  ];
}

/** @param {string} activity @param {Context} context @returns {Column<Duty[]>} */
function activityColumn(activity, context) {
  return [words(activity), "medium", (duties) => {
    const duty = duties.find((d) => d.activity === activity);
    if (!duty) return null;
    if (duty.state === "RUNNING") return [badge(duty.state), note(duty.leaseNodeId && `on ${nodeName(context, duty.leaseNodeId)}`)];
    return [badge(duty.state), note(duty.lastRunTime ? moment(duty.lastRunTime, context) : "never run")];
  }];
}
