// An import's files lie encrypted on the server, and their tokens are the keys. Only this browser stores those.
// It hands them over to get a plan, and again whenever a restart has made the server forget them.
import { isAt } from "../core/addresses.js";
import { Store } from "../core/database.js";
import { pageOwner } from "../core/layout.js";
import { sleep } from "../core/retrying.js";
import { call, Offline, Refused } from "../core/server.js";
import { showError } from "../core/toast.js";
import { showScreen } from "../screens/navigation.js";

/**
 * @typedef {object} HandOver
 * @property {string} name the handler
 * @property {string} fields a query string with all the tokens
 * @property {string} choice tells the same choice of files again
 */

const WATCH_MS = 3000;
// An import that goes on first finds out which files it has stored.
const HAND_OVER_SECONDS = 600;

/**
 * By the id of their plan, until it has been imported or cancelled.
 * @type {Store<HandOver & { key: string, owner: string }>}
 */
const handOvers = new Store("nabi-hand-overs", "records", "relaxed");
let isWatching = false;

/**
 * Returns the address of the plan. Handing the same tokens over twice gives the same plan.
 * @param {HandOver} tokens
 */
export async function handOver({ name, fields, choice }) {
  const { go = "", facts } = await callOrThrow(name, fields, HAND_OVER_SECONDS);
  const key = facts?.plan;
  // If the browser refuses to store them, the plan still lasts until the server restarts.
  if (key) await handOvers.put({ key, owner: pageOwner(), name, fields, choice }).catch(console.warn);
  watchHandOvers();
  return go;
}

/** Forgets the hand-overs whose plan has ended. `wanted` are those of the rest that the server has forgotten. */
export async function openHandOvers() {
  const kept = await handOvers.own();
  const plans = kept.map(({ key }) => key);
  const { ended, wanted } = await checkUploads("plan", plans);
  await handOvers.remove(ended).catch(console.warn);
  return {
    open: kept.filter(({ key }) => !ended.includes(key)),
    wanted: kept.filter(({ key }) => wanted.includes(key)),
  };
}

/**
 * Those of the tokens whose files the server no longer has.
 * @param {string[]} tokens
 */
export async function lostAmong(tokens) {
  return new Set((await checkUploads("file", tokens)).lost);
}

export async function watchHandOvers() {
  if (isWatching) return;
  isWatching = true;
  try {
    while ((await handOvers.own()).length) {
      await handOverWanted().catch((error) => {
        if (!(error instanceof Offline)) throw error;
      });
      await sleep(WATCH_MS);
    }
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    showError(error.message);
  } finally {
    isWatching = false;
  }
}

async function handOverWanted() {
  for (const tokens of (await openHandOvers()).wanted) {
    const plan = await handOver(tokens);
    if ([plan, "#/data", "#/review"].some(isAt)) await showScreen();
  }
}

/**
 * @param {"file" | "plan"} field
 * @param {string[]} values
 */
async function checkUploads(field, values) {
  const fields = values.map((value) => [field, value]);
  const { facts } = await callOrThrow("check_uploads", fields);
  return { lost: facts?.lost ?? [], ended: facts?.ended ?? [], wanted: facts?.wanted ?? [] };
}

/** @type {typeof call} */
async function callOrThrow(name, fields, seconds) {
  const reply = await call(name, fields, seconds);
  if (reply.error) throw new Refused(reply.error);
  return reply;
}
