// The servers of the cluster.
/** @import { ClusterNode, Listing, Screen } from "../types.js" */

import { h } from "../dom.js";
import { none } from "../format.js";
import { badge, empty, list, moment, note } from "../widgets.js";

/** @param {Screen<Listing<ClusterNode>>} screen */
export function drawNodes(screen) {
  return [list("Nodes", screen.content, {
    key: (node) => node.nodeId,
    whenEmpty: empty("No node is registered"),
    columns: [
      ["Name", "main", (node) => [h("strong", {}, node.name ?? node.nodeId), note(h("code", {}, node.nodeId), node.capabilities?.split(","))]],
      ["Role", "small", (node) => badge(node.role)],
      ["State", "small", (node) => badge(node.state)],
      ["Last seen", "medium", (node) => moment(node.lastSeen, screen)],
      ["SQL address", "large", (node) => node.sqlAddress ?? none],
      ["Version", "large", (node) => node.version ?? none],
    ],
  })];
}
