// Requests to the server, and the session that they belong to.

// The half of the session that is not in the cookie. Storage is for this origin alone, and its tabs share it.
const keyName = "cqsql-session-key";

/** A request that failed. Its status is 0 if there was no answer. */
export class Failure extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Returns what to tell the user of something thrown. @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** Returns the HTTP status of something thrown, if it has one. @param {unknown} error */
export const statusOf = (error) => (error instanceof Failure ? error.status : undefined);

/**
 * Returns the answer's JSON, or throws a Failure.
 * @param {string} method @param {string} path @param {{body?: object, signal?: AbortSignal}} [options]
 */
export async function request(method, path, { body, signal } = {}) {
  const headers = { "Content-Type": "application/json", "Cqsql-Session-Key": localStorage.getItem(keyName) ?? "" };
  let response, text;
  try {
    response = await fetch(`/console/api/${path}`, { method, headers, signal, body: JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new Failure(0, signal?.aborted ? "The server does not answer." : "The server cannot be reached.");
  }
  const answer = response.headers.get("Content-Type")?.includes("json") ? JSON.parse(text) : undefined;
  if (!response.ok) throw new Failure(response.status, answer?.detail ?? `The server answered with status ${response.status}.`);
  return answer;
}

export const hasSession = () => localStorage.getItem(keyName) !== null;

export const forgetSession = () => localStorage.removeItem(keyName);

/** @param {string} user @param {string} password */
export async function logIn(user, password) {
  const { key } = await request("POST", "session", { body: { user, password } });
  localStorage.setItem(keyName, key);
}

export async function logOut() {
  // Without its key the session is of no use, even if the server has not heard.
  await request("DELETE", "session", { signal: AbortSignal.timeout(3000) }).catch(() => {});
  forgetSession();
}
