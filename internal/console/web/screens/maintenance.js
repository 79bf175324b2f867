// What each table is owed, and when it last had it.
/** @import { Counts, Duty, Listing, Screen } from "../types.js" */

import { h } from "../dom.js";
import { words } from "../format.js";
import { badge, empty, errorText, list, moment, nodeColumn, note, tiles } from "../widgets.js";

/** @param {Screen<{activities: Listing<Duty>, states: Counts, failing: number}>} screen */
export function drawMaintenance(screen) {
  const { activities, states, failing } = screen.content;
  return [
    tiles(["Running", states.RUNNING ?? 0], ["Owed", states.OWED ?? 0], ["Idle", states.IDLE ?? 0], ["Last run failed", failing, "bad"]),
    list("Activities", activities, {
      key: (duty) => JSON.stringify([duty.schemaName, duty.tableName, duty.activity]),
      whenEmpty: empty("No tables to maintain", "You see the tables that you may read or alter."),
      columns: [
        ["Table", "main", (duty) => [
          h("strong", {}, duty.tableName ? `${duty.schemaName}.${duty.tableName}` : "Orphaned data"),
          note(duty.policy, duty.heldBackBy && `held back by ${duty.heldBackBy}`), errorText(duty.lastError),
        ]],
        ["Activity", "medium", (duty) => words(duty.activity)],
        ["State", "medium", (duty) => badge(duty.state)],
        nodeColumn(screen, (duty) => duty.leaseNodeId),
        ["Last run", "medium", (duty) => (duty.lastRunTime ? moment(duty.lastRunTime, screen) : h("span", { class: "muted" }, "Never"))],
      ],
    }),
  ];
}
