// Values as words.

export const none = "–";

/** @param {number} n */
export const count = (n) => n.toLocaleString("en-US");

/** Returns a span in its two largest units. @param {number} ms */
export function duration(ms) {
  if (ms <= 0) return "0 ms";
  if (ms < 9.95) return `${Number(ms.toFixed(1))} ms`;
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 9950) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000), minutes = Math.floor(seconds / 60), hours = Math.floor(minutes / 60);
  if (seconds < 60) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  if (hours < 24) return `${hours} h ${minutes % 60} min`;
  return `${count(Math.floor(hours / 24))} d ${hours % 24} h`;
}

/** Returns the milliseconds between two times, with the fraction that Date drops. @param {string} from @param {string} to */
export function between(from, to) {
  const fraction = (/** @type {string} */ time) => Number(`0.${/\.\d{3}(\d+)/.exec(time)?.[1] ?? 0}`);
  return Date.parse(to) - Date.parse(from) + fraction(to) - fraction(from);
}

/** @param {?string} time @param {string} now */
export const age = (time, now) => (time ? duration(between(time, now)) : none);

/** @param {?string} time @param {string} now */
export function relative(time, now) {
  if (!time) return none;
  const ms = between(now, time);
  if (ms > 0) return `in ${duration(1000 * Math.ceil(ms / 1000))}`;
  return ms > -1000 ? "just now" : `${duration(1000 * Math.floor(-ms / 1000))} ago`;
}

/** Returns a time as 2026-01-31 09:00:00, by default in the browser's zone. @param {string} time @param {?string} [zone] */
export function localTime(time, zone) {
  try {
    return new Date(time).toLocaleString("sv-SE", { timeZone: zone ?? undefined }); // Sweden writes ISO 8601
  } catch { // the browser does not know the zone
    return time;
  }
}

/** Returns the time of day in the browser's zone. @param {string} time */
export const clock = (time) => localTime(time).slice(-8);

/** Returns a span, with its date once if it can. @param {string} start @param {string} end @param {?string} [zone] */
export function range(start, end, zone) {
  const [from, to] = [localTime(start, zone), localTime(end, zone)];
  if (from.endsWith(" 00:00:00") && to.endsWith(" 00:00:00")) return `${from.slice(0, 10)} → ${to.slice(0, 10)}`;
  return `${from} → ${from.slice(0, 10) === to.slice(0, 10) ? to.slice(11) : to}`;
}

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 4);
  return `${(n / 1024 ** power).toFixed(power && 1)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** Returns READ_WRITE as "Read write", and CQ_RUN as "CQ run". @param {string} constant */
export function words(constant) {
  return (constant[0] + constant.slice(1).toLowerCase()).replaceAll("_", " ").replace(/^Cq /, "CQ ");
}
