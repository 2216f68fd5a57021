// Gives the server an import's tokens, and gives them again after a restart, since it stores none.
import { isAt, showScreen } from "./navigation.js";
import { call, Offline, Refused } from "./server.js";
import { showError } from "./toast.js";
import { handOvers } from "./tokens.js";

const WATCH_MS = 3000;
// An import that goes on first finds out which files it has stored.
const HAND_OVER_SECONDS = 600;

let isWatching = false;

// Returns the reply.
export async function handOver({ name, fields, choice }) {
  const reply = await call(name, fields, HAND_OVER_SECONDS);
  if (!reply.error) {
    await handOvers.put({ key: reply.facts.plan, name, fields, choice });
    watchHandOvers();
  }
  return reply;
}

// Returns { lost, ended, wanted }.
export async function check(field, values) {
  const reply = await call("check_uploads", values.map((value) => [field, value]));
  if (reply.error) throw new Refused(reply.error);
  return reply.facts;
}

export async function watchHandOvers() {
  if (isWatching) return;
  isWatching = true;
  try {
    while ((await handOvers.all()).length) {
      await renewHandOvers().catch((error) => {
        if (!(error instanceof Offline)) throw error;
      });
      await new Promise((resolve) => setTimeout(resolve, WATCH_MS));
    }
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    showError(error.message);
  } finally {
    isWatching = false;
  }
}

// Forgets those that have ended, and returns the others.
export async function renewHandOvers() {
  const kept = await handOvers.all();
  const { ended, wanted } = await check("plan", kept.map(({ key }) => key));
  await handOvers.remove(ended);
  for (const record of kept.filter(({ key }) => wanted.includes(key))) {
    const reply = await handOver(record);
    if (reply.error) throw new Refused(reply.error);
    if ([reply.go, "#/data", "#/review"].some(isAt)) await showScreen();
  }
  return kept.filter(({ key }) => !ended.includes(key));
}
