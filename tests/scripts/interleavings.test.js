// Whatever the order of taps, lost requests, lost replies and restarts, each person's last intent holds, once.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as quiet } from "node:timers/promises";
import { Offline } from "../../nabi/web/static/core/server.js";
import { memoryOutbox, openTab } from "./tabs.js";

const SEEDS = 300;
const STEPS = 25;

/** The Park-Miller generator, which gives a whole number below `limit`. */
function seeded(seed) {
  let state = seed * 7919;
  return (limit) => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
}

/** It keeps receipts and takes actions back as Nabi does. `done` has the actions that are in effect, in order. */
function memoryServer() {
  const receipts = new Set();
  const done = new Map();
  function receive({ id, name, fields }) {
    if (name === "take_back") {
      const takenBack = new URLSearchParams(fields).get("action_id");
      receipts.add(takenBack);
      done.delete(takenBack);
    } else if (!receipts.has(id)) {
      receipts.add(id);
      done.set(id, fields);
    }
    return { facts: { stored: [0] } };
  }
  return { done, receive };
}

function phone(server, random) {
  const outbox = memoryOutbox();
  const delayed = [];
  let isSignalGood = false;
  function overNetwork(action) {
    const request = { ...action };
    const fate = isSignalGood ? "answered" : ["answered", "lost", "reply lost", "delayed"][random(4)];
    if (fate === "answered") return server.receive(request);
    if (fate === "reply lost") server.receive(request);
    if (fate === "delayed") delayed.push(request);
    return new Offline();
  }
  const self = {
    outbox,
    async restart() {
      self.tab = openTab({ outbox, server: overNetwork });
      await self.tab.resume();
    },
    async regainSignal() {
      isSignalGood = true;
      await self.tab.reconnect();
      await quiet();
      delayed.forEach(server.receive);
    },
  };
  return self;
}

test("any interleaving ends with each person's last intent, once", async (context) => {
  context.mock.timers.enable({ apis: ["Date"] });
  for (let seed = 1; seed <= SEEDS; seed += 1) {
    const random = seeded(seed);
    const server = memoryServer();
    const phones = [phone(server, random), phone(server, random)];
    for (const one of phones) await one.restart();
    const lastName = new Map();
    const photos = new Set();
    const withdrawn = new Set();
    for (let step = 0; step < STEPS; step += 1) {
      context.mock.timers.tick(1000);
      const who = random(2);
      const { tab, outbox, restart } = phones[who];
      const waiting = (await outbox.storedActions()).filter(({ name }) => name !== "take_back");
      const deed = ["name", "name", "photo", "discard", "retry", "restart"][random(6)];
      if (deed === "name") {
        const visit = `visit=${who}.${random(2)}`;
        for (const earlier of waiting.filter(({ options }) => options.decides === visit)) withdrawn.add(earlier.fields);
        lastName.set(visit, `${visit}&cat=${step}`);
        await tab.tap("name", lastName.get(visit), { options: { decides: visit } });
      } else if (deed === "photo") {
        photos.add(`photo=${step}`);
        await tab.tap("upload", `photo=${step}`, { files: [{ blob: new File(["x"], "cat.jpg") }] });
      } else if (deed === "discard" && waiting.length) {
        const action = waiting[random(waiting.length)];
        withdrawn.add(action.fields);
        await quiet(await tab.queue.discard(action));
      } else {
        await (deed === "restart" ? restart() : tab.reconnect());
      }
    }
    for (const one of phones) await one.regainSignal();

    const done = [...server.done.values()];
    const about = `seed ${seed}`;
    assert.equal(new Set(done).size, done.length, about);
    for (const fields of withdrawn) assert.ok(!done.includes(fields), about);
    for (const photo of photos) assert.equal(done.includes(photo), !withdrawn.has(photo), about);
    for (const [visit, intent] of lastName) {
      const holds = done.findLast((fields) => fields.startsWith(visit));
      if (!withdrawn.has(intent)) assert.equal(holds, intent, about);
    }
    for (const { outbox, tab } of phones) assert.deepEqual([outbox.records.size, tab.faults], [0, []], about);
  }
});
