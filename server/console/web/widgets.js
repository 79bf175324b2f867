// The pieces that screens share.
/** @import { Content } from "./dom.js" */
/** @import { Context, Listing } from "./types.js" */

import { showText } from "./dialogs.js";
import { h } from "./dom.js";
import { count, localTime, none, relative, words } from "./format.js";

/** @type {Record<string, string | undefined>} */
const tones = {
  ACTIVE: "good", ALIVE: "good", COMPLETED: "good",
  EXECUTING: "busy", EXECUTION: "busy", RUNNING: "busy", COMMITTING: "busy", LEADER: "busy",
  WAITING: "warn", OWED: "warn", CANCELING: "warn", ROLLING_BACK: "warn",
  FAILING: "bad", FAILED: "bad", DEAD: "bad", BLOCKING: "bad",
};

/** @param {string} state */
export const toneOf = (state) => tones[state] ?? "plain";

/** @param {string} state */
export const badge = (state) => h("span", { class: `badge ${toneOf(state)}` }, words(state));

/** A second line, of the parts that there are. @param {...Content} parts */
export function note(...parts) {
  return h("small", {}, parts.flat().filter(Boolean).flatMap((item, i) => (i ? [" · ", item] : [item])));
}

/** @param {?string} time @param {Context} context */
export const moment = (time, { now }) => (time ? h("time", { datetime: time, title: localTime(time) }, relative(time, now)) : none);

/** The start of a text, and a button for the rest. @param {string} title @param {string} text */
function excerpt(title, text) {
  const room = 180, flat = text.trim().replace(/\s+/g, " ");
  if (flat.length <= room) return [flat];
  return [`${flat.slice(0, room)}… `, h("button", { class: "link", onclick: () => showText(title, text) }, "Show more")];
}

/** @param {string} text */
export const sqlText = (text) => h("code", {}, excerpt("Statement", text));

/** @param {?string} text */
export const errorText = (text) => text && h("p", { class: "error" }, excerpt("Error", text));

/** Figures for the top of a screen. A tone colours a value that is not zero. @param {...[string, number | string, string?]} figures */
export function tiles(...figures) {
  return h("dl", { class: "tiles" }, figures.map(([label, value, tone]) =>
    h("div", { class: "tile" }, h("dt", {}, label), h("dd", { class: value ? tone : undefined }, typeof value === "number" ? count(value) : value))));
}

/** Names and values, but for those with no value. @param {Record<string, Content>} values */
export function facts(values) {
  return h("dl", { class: "facts" }, Object.entries(values).flatMap(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : [])));
}

/** @param {string} title @param {Content} beside @param {...Content} body */
export function panel(title, beside, ...body) {
  return h("section", { class: "panel", "data-key": title, "aria-label": title }, h("header", {}, h("h2", {}, title), beside), ...body);
}

/** @param {string} title @param {Content} [hint] */
export const empty = (title, hint) => h("p", { class: "empty" }, h("strong", {}, title), hint);

/**
 * @template T
 * @typedef {[label: string, classes: string, cell: (row: T) => Content]} Column The classes are in widgets.css.
 */

/** @template T @param {T[]} rows @param {(row: T) => string} key @param {(Column<T> | false)[]} possible */
export function table(rows, key, possible) {
  const columns = possible.filter((column) => column !== false);
  const heading = (/** @type {Column<T>} */ [label, classes]) =>
    h("th", { class: classes, scope: "col" }, label || h("span", { class: "unseen" }, "Actions"));
  return h("table", {},
    h("thead", {}, h("tr", {}, columns.map(heading))),
    h("tbody", {}, rows.map((row) => h("tr", { "data-key": key(row) },
      columns.map(([label, classes, cell]) => h("td", { class: classes, "data-label": label }, cell(row)))))));
}

/**
 * A table in a panel, which says how much of the list it shows.
 * @template T
 * @param {string} title @param {Listing<T>} listing
 * @param {{key: (row: T) => string, columns: (Column<T> | false)[], whenEmpty: Content}} shape
 */
export function list(title, { rows, matched, total }, { key, columns, whenEmpty }) {
  const size = h("span", { class: "count" }, matched === total ? count(total) : `${count(matched)} of ${count(total)}`);
  if (!rows.length) return panel(title, size, total ? empty("Nothing matches the filter") : whenEmpty);
  return panel(title, size, table(rows, key, columns),
    matched > rows.length && h("footer", {}, `Showing the first ${rows.length} of ${count(matched)}. Use the filter to find the others.`));
}

/** @param {Context} context @param {?string} id */
export const nodeName = ({ nodeNames }, id) => id && (nodeNames[id] || id);

/**
 * A column for a row's node, if there is more than one.
 * @template T @param {Context} context @param {(row: T) => ?string} idOf @returns {Column<T> | false}
 */
export function nodeColumn(context, idOf) {
  return Object.keys(context.nodeNames).length > 1 && ["Node", "small", (row) => nodeName(context, idOf(row)) ?? none];
}
