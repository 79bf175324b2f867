// The login form.

import { logIn, messageOf, statusOf } from "./api.js";
import { part } from "./dom.js";

/** Shows the form until a login succeeds. @param {string} reason @returns {Promise<void>} */
export function awaitLogin(reason) {
  const page = part("#login"), problem = part("#login .notice");
  const form = /** @type {HTMLFormElement} */ (part("#login form"));
  const [user, password] = form.querySelectorAll("input");
  document.title = "Log in · cqsql";
  problem.textContent = reason;
  page.hidden = false;
  user.focus();
  return new Promise((resolve) => {
    form.onsubmit = async (event) => {
      event.preventDefault();
      problem.textContent = "";
      try {
        await logIn(user.value, password.value);
      } catch (error) {
        problem.textContent = statusOf(error) === 401 ? "The user or password is wrong, or the account may not log in from here." : messageOf(error);
        password.select();
        return;
      }
      form.reset();
      page.hidden = true;
      resolve();
    };
  });
}
