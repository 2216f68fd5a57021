// A tab's queue of actions, with a server, an outbox and a page that live in memory.
import { setImmediate as quiet } from "node:timers/promises";
import { ActionQueue } from "../../nabi/web/static/actions/queue.js";
import { storedState } from "../../nabi/web/static/actions/states.js";
import { Offline } from "../../nabi/web/static/core/server.js";

/** It takes all actions but `edit`. Tabs that share one take turns, as the browser's locks make them. */
export function memoryOutbox() {
  const records = new Map();
  let turn = Promise.resolve();
  return {
    records,
    takes: (name) => name !== "edit",
    async store(action) {
      records.set(action.key, { ...action, reply: undefined, storing: undefined });
      return true;
    },
    storedActions: async () =>
      [...records.values()]
        .sort((one, other) => one.madeAt - other.madeAt)
        .map((record) => ({ ...record, stored: true, state: storedState(record) })),
    storedRecord: async (key) => records.get(key),
    unstore: async (key) => void records.delete(key),
    alone(_key, work) {
      const done = turn.then(work);
      turn = done.catch(() => {});
      return done;
    },
  };
}

/** `replies` and `answers` are used up in order. An error among the replies is thrown, and a promise is waited for. */
export function openTab({ outbox = memoryOutbox(), replies = [], answers = [], follow = async () => {}, server } = {}) {
  const stalled = new Set();
  const tab = { outbox, sent: [], announced: [], asked: [], redrawn: [], faults: [], unsent: [] };
  const attempt = (work) =>
    work().catch((error) => (error instanceof Offline ? stalled.add(work) : tab.faults.push(error)));
  tab.queue = new ActionQueue(outbox, {
    attempt,
    follow,
    async send(action) {
      const { id, name, fields, seen } = action;
      tab.sent.push({ id, name, fields, seen });
      const reply = await (replies.shift() ?? server?.(action) ?? { notice: fields });
      if (reply instanceof Error) throw reply;
      return reply;
    },
    async ask(question, about) {
      tab.asked.push([question, about?.fields]);
      return answers.shift();
    },
    announce: (reply) => tab.announced.push(reply.error ?? reply.notice),
    unanswered: () => "Unanswered.",
    redraw: (address) => tab.redrawn.push(address),
    showWaiting(unsent) {
      tab.unsent = unsent.map(({ fields }) => fields);
    },
  });
  tab.tap = (name, fields, more) => {
    tab.queue.add({ name, fields, seen: "1", address: "#/here", files: [], options: {}, drafts: [], ...more });
    return quiet();
  };
  tab.reconnect = () => {
    const works = [...stalled];
    stalled.clear();
    return Promise.all(works.map(attempt));
  };
  tab.resume = () => tab.queue.resume().then(() => quiet());
  tab.sentFields = () => tab.sent.map(({ fields }) => fields);
  return tab;
}
