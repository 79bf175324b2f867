// The frame around the screens: navigation, the filter, and the state of the connection.
/** @import { Screen } from "./types.js" */

import { forgetSession, hasSession, logOut, messageOf, request, statusOf } from "./api.js";
import { closeDialogs } from "./dialogs.js";
import { h, part, update } from "./dom.js";
import { clock } from "./format.js";
import { awaitLogin } from "./login.js";
import { Poller } from "./poller.js";
import { currentRoute } from "./routes.js";
import { empty } from "./widgets.js";

const app = part("#app"), stage = part("#screen"), live = part("#live"), trouble = part("#trouble");
const filter = /** @type {HTMLInputElement} */ (part("#filter"));

/** The server's time of what is on the stage, or "" if nothing is. */
let drawnAt = "";

const poller = new Poller(async (signal) => {
  const route = currentRoute();
  route.parameters.set("filter", filter.value);
  try {
    const screen = await request("GET", `screens/${route.name}?${route.parameters}`, { signal });
    return () => draw(screen);
  } catch (error) {
    return () => drawFailure(error);
  }
});

/** @param {Screen<never>} screen */
function draw(screen) {
  drawnAt = screen.now;
  update(part("#account"), `${screen.account.user}@${screen.account.host}`);
  update(stage, currentRoute().draw(screen));
  showConnection(true, screen.incomplete && `Some rows are missing: ${screen.incomplete}.`);
}

/** @param {unknown} error */
function drawFailure(error) {
  if (statusOf(error) === 401) {
    forgetSession();
    void showLogin("Your session has ended. Log in again.");
  } else if (statusOf(error) === 404) {
    showPlaceholder("Not found", messageOf(error));
    showConnection(true);
  } else {
    if (!drawnAt) showPlaceholder("Nothing to show until the server answers");
    const reason = messageOf(error).replace(/\.?$/, ".");
    showConnection(false, [reason, drawnAt && `This is how things stood at ${clock(drawnAt)}.`, poller.live && "Trying again…"].filter(Boolean).join(" "));
  }
}

/** @param {string} title @param {string} [hint] */
function showPlaceholder(title, hint) {
  drawnAt = "";
  update(stage, h("div", { class: "panel", "data-key": "placeholder" }, empty(title, hint)));
}

/** @param {boolean} answered @param {string} [warning] */
function showConnection(answered, warning) {
  const [label, tone] = !answered ? ["Offline", "bad"] : poller.live ? ["Live", "good"] : ["Frozen", "warn"];
  update(live, label);
  live.className = `quiet ${tone}`;
  live.title = poller.live ? "Freeze the screen" : "Update the screen again";
  update(trouble, warning);
  trouble.className = `notice ${answered ? "warn" : "bad"}`;
  stage.classList.toggle("stale", !answered);
}

function navigate() {
  if (app.hidden) return;
  const route = currentRoute();
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${route.detailOf ?? route.name}` ? "page" : null;
  }
  document.title = `${route.title} · cqsql`;
  update(part("#title"), route.title);
  update(part("#summary"), route.summary);
  filter.value = history.state?.filter ?? "";
  filter.hidden = Boolean(route.detailOf);
  closeDialogs();
  showPlaceholder("Loading…");
  scrollTo(0, 0);
  part("#title").focus();
  void poller.now();
}

function showApp() {
  app.hidden = false;
  poller.live = true;
  showConnection(true);
  navigate();
}

/** @param {string} reason */
async function showLogin(reason) {
  poller.stop();
  closeDialogs();
  app.hidden = true;
  update(stage);
  update(part("#account"));
  await awaitLogin(reason);
  showApp();
}

function pollNow() {
  if (!app.hidden) void poller.now();
}

let typing = 0;
filter.oninput = () => {
  history.replaceState({ filter: filter.value }, ""); // for Back and reload
  clearTimeout(typing);
  typing = setTimeout(pollNow, 150);
};
live.onclick = () => {
  poller.live = !poller.live;
  if (poller.live) pollNow();
  else poller.stop();
  showConnection(!stage.classList.contains("stale"), trouble.textContent ?? "");
};
part("#logout").onclick = async () => {
  poller.stop();
  await logOut();
  await showLogin("");
};
addEventListener("hashchange", navigate);
document.addEventListener("serverchange", pollNow);
document.addEventListener("visibilitychange", () => {
  if (poller.live && !document.hidden) pollNow();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  filter.focus();
});

if (hasSession()) showApp();
else void showLogin("");
