// Asking the server again and again.

const interval = 1500;
const patience = 10_000;

/** Repeats a task, one at a time, while it is live and the tab can be seen. */
export class Poller {
  live = true;
  #task;
  #timer = 0;
  #superseded = new AbortController();

  /**
   * The task fetches, and returns what is to be done with the result; that is dropped if a newer poll has begun.
   * @param {(signal: AbortSignal) => Promise<() => void>} task
   */
  constructor(task) {
    this.#task = task;
  }

  /** Polls at once, live or not. */
  async now() {
    this.stop();
    const { signal } = (this.#superseded = new AbortController());
    const began = performance.now();
    const apply = await this.#task(AbortSignal.any([signal, AbortSignal.timeout(patience)]));
    if (signal.aborted) return;
    // A screen that is costly to read is read less often.
    const delay = Math.min(Math.max(interval, 3 * (performance.now() - began)), patience);
    if (this.live && !document.hidden) this.#timer = setTimeout(() => this.now(), delay);
    apply();
  }

  stop() {
    clearTimeout(this.#timer);
    this.#superseded.abort();
  }
}

/** Tells the page that an action has changed what it shows. */
export const announceChange = () => document.dispatchEvent(new Event("serverchange"));
