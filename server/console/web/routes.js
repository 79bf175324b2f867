// Which screen an address shows.
/** @import { Content } from "./dom.js" */
/** @import { Screen } from "./types.js" */

import { drawActivity } from "./screens/activity.js";
import { drawCQ } from "./screens/cq.js";
import { drawCQs } from "./screens/cqs.js";
import { drawJobs } from "./screens/jobs.js";
import { drawMaintenance } from "./screens/maintenance.js";
import { drawNodes } from "./screens/nodes.js";

/**
 * @typedef {object} Route
 * @property {string} name Its path, here and on the server.
 * @property {string} title
 * @property {string} summary
 * @property {(screen: Screen<never>) => Content} draw
 * @property {string} [detailOf] The list that it shows one member of.
 */

/** @type {Route[]} */
const routes = [
  { name: "activity", title: "Activity", summary: "What is running now, and what is holding it up.", draw: drawActivity },
  { name: "jobs", title: "Jobs", summary: "Background statements, runs of continuous queries, and maintenance.", draw: drawJobs },
  { name: "cqs", title: "Continuous queries", summary: "Open one for its next windows, runs and definition.", draw: drawCQs },
  { name: "cq", title: "", summary: "Continuous query", draw: drawCQ, detailOf: "cqs" },
  { name: "maintenance", title: "Maintenance", summary: "Compaction, history, cleanup, statistics and retention, for each table.", draw: drawMaintenance },
  { name: "nodes", title: "Nodes", summary: "The servers that share this store.", draw: drawNodes },
];

export function currentRoute() {
  const [name, query] = location.hash.slice("#/".length).split("?");
  const parameters = new URLSearchParams(query);
  const named = (/** @type {string} */ wanted) => routes.find((known) => known.name === wanted) ?? routes[0];
  const route = named((!parameters.has("name") && named(name).detailOf) || name);
  return { ...route, parameters, title: route.title || `${parameters.get("schema")}.${parameters.get("name")}` };
}
