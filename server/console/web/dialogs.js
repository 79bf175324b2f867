// Dialogs and toasts. They live outside the screen, so polling cannot change what they ask about.
/** @import { Content } from "./dom.js" */

import { messageOf } from "./api.js";
import { h, part } from "./dom.js";
import { announceChange } from "./poller.js";

/** @param {HTMLDialogElement} dialog */
function open(dialog) {
  dialog.setAttribute("aria-labelledby", "dialog-title");
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * Asks before acting. `act` returns what to report; if it throws, the dialog stays and shows why.
 * @param {{title: string, body: Content, verb: string, dangerous?: boolean, act: (form: FormData) => Promise<string>}} question
 */
export function confirm({ title, body, verb, dangerous, act }) {
  const problem = h("p", { class: "notice bad", role: "alert" });
  const cancel = h("button", { type: "button", autofocus: dangerous, onclick: () => dialog.close() }, "Cancel");
  const proceed = h("button", { class: dangerous ? "primary danger" : "primary" }, verb);
  const form = h("form", {}, h("h2", { id: "dialog-title" }, title), body, problem, h("div", { class: "buttons" }, cancel, proceed));
  const dialog = h("dialog", {}, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    problem.textContent = "";
    proceed.disabled = true;
    cancel.textContent = "Close"; // the request cannot be called back
    try {
      toast(await act(new FormData(form)), "good");
      dialog.close();
      if (dangerous) part("#title").focus({ preventScroll: true }); // the button that opened it is about to go
    } catch (error) {
      if (!dialog.open) toast(messageOf(error), "bad");
      problem.textContent = messageOf(error);
      proceed.disabled = false;
      (form.querySelector("input") ?? cancel).focus();
    }
    announceChange();
  };
  open(dialog);
}

/** @param {string} title @param {string} text */
export function showText(title, text) {
  open(h("dialog", { class: "wide" }, h("form", { method: "dialog" },
    h("h2", { id: "dialog-title" }, title),
    h("pre", { tabindex: 0 }, text),
    h("div", { class: "buttons" }, h("button", { autofocus: true }, "Close")))));
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/** @param {string} message @param {"good" | "bad"} tone */
export function toast(message, tone) {
  const note = h("p", { class: tone }, message);
  part("#toast").replaceChildren(note);
  setTimeout(() => note.remove(), tone === "bad" ? 10_000 : 4000);
}
