// Work that needs the server, and waits for the signal when that is lost.
import { Offline, Refused } from "./server.js";
import { hideOffline, showError, showOffline } from "./toast.js";

// A weak signal, or a server, comes back without any event.
const RETRY_MS = 20000;

/** @type {Set<() => Promise<unknown>>} */
const stalled = new Set();
let reconnections = 0;

export function retryWhenOnline() {
  setInterval(() => navigator.onLine && retryNow(), RETRY_MS);
  window.addEventListener("online", () => {
    reconnections += 1;
    retryNow();
  });
}

export function retryNow() {
  const works = [...stalled];
  stalled.clear();
  hideOffline();
  works.forEach(attempt);
}

/** @param {() => Promise<unknown>} work */
export async function attempt(work) {
  const reconnectionsBefore = reconnections;
  try {
    await work();
  } catch (error) {
    if (error instanceof Offline) {
      stalled.add(work);
      showOffline(retryNow);
      // The signal came back while this try was failing, so no later event will announce it.
      if (reconnections !== reconnectionsBefore) retryNow();
    } else if (error instanceof Refused) {
      showError(error.message);
    } else {
      throw error;
    }
  }
}

/** @param {number} milliseconds */
export function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
