import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as quiet } from "node:timers/promises";
import { Offline, Refused } from "../../nabi/web/static/core/server.js";
import { memoryOutbox, openTab } from "./tabs.js";

function heldReply() {
  let release;
  const reply = new Promise((resolve) => {
    release = resolve;
  });
  return { reply, release: (value = {}) => quiet(release(value)) };
}

/** An outbox in which a tab that is closed now has left "cat=1". */
async function leftBehind() {
  const closed = openTab({ replies: [new Offline()] });
  await closed.tap("name", "cat=1");
  return closed;
}

const onlyRecord = (outbox) => {
  assert.equal(outbox.records.size, 1);
  return [...outbox.records.values()][0];
};

test("actions go one at a time, in the order of their taps", async () => {
  const held = heldReply();
  const tab = openTab({ replies: [held.reply] });
  await tab.tap("edit", "a");
  await tab.tap("name", "b");
  await tab.tap("edit", "c");
  assert.deepEqual(tab.sentFields(), ["a"]);
  assert.deepEqual(tab.unsent, ["a", "b", "c"]);
  await held.release({ notice: "a" });
  assert.deepEqual(tab.announced, ["a", "b", "c"]);
  assert.deepEqual(tab.unsent, []);
});

test("a second tap counts once until the reply is drawn, and is a new action after that", async () => {
  const drawing = heldReply();
  const tab = openTab({ follow: () => drawing.reply });
  await tab.tap("edit", "a");
  await tab.tap("edit", "a");
  await drawing.release();
  assert.deepEqual(tab.sentFields(), ["a"]);
  await tab.tap("edit", "a");
  assert.deepEqual(tab.sentFields(), ["a", "a"]);
  assert.notEqual(tab.sent[0].id, tab.sent[1].id);
});

test("a menu that returns to its first choice sends each step", async () => {
  const held = heldReply();
  const tab = openTab({ replies: [held.reply] });
  for (const choice of ["a", "b", "a"]) await tab.tap("edit", choice, { options: { onInput: "" } });
  await held.release();
  assert.deepEqual(tab.sentFields(), ["a", "b", "a"]);
});

test("two photos of one name are two actions, and one photo twice is one", async () => {
  const held = heldReply();
  const tab = openTab({ replies: [held.reply] });
  for (const lastModified of [1, 2, 2]) {
    await tab.tap("edit", "", { files: [{ blob: new File(["x"], "image.jpg", { lastModified }) }] });
  }
  await held.release();
  assert.equal(tab.sent.length, 2);
});

test("after a lost signal the same action goes again with its id, before those behind it", async () => {
  const held = heldReply();
  const tab = openTab({ replies: [held.reply] });
  await tab.tap("edit", "a");
  await tab.tap("edit", "b");
  await held.release(new Offline());
  assert.deepEqual([tab.announced, tab.queue.holdsUnstored()], [[], true]);
  await tab.reconnect();
  assert.deepEqual(tab.sentFields(), ["a", "a", "b"]);
  assert.equal(tab.sent[0].id, tab.sent[1].id);
  assert.equal(tab.queue.holdsUnstored(), false);
});

test("a signal that is lost during the redraw repeats only the redraw", async () => {
  let redraws = 0;
  const follow = async () => {
    redraws += 1;
    if (redraws === 1) throw new Offline();
  };
  const tab = openTab({ follow });
  await tab.tap("name", "a");
  await tab.reconnect();
  assert.deepEqual([tab.sentFields(), redraws, tab.announced], [["a"], 2, ["a"]]);
});

test("a fault in drawing a reply does not block the actions after it", async () => {
  const tab = openTab({ follow: async ({ fields }) => assert.notEqual(fields, "a") });
  await tab.tap("edit", "a");
  await tab.tap("edit", "b");
  assert.deepEqual([tab.faults.length, tab.sentFields(), tab.announced], [1, ["a", "b"], ["a", "b"]]);
});

test("a refusal at the first try is shown, and is neither kept nor tried again", async () => {
  const tab = openTab({ replies: [new Refused("Disk full.", 400)] });
  await tab.tap("name", "a");
  await tab.tap("name", "b");
  assert.deepEqual([tab.announced, tab.outbox.records.size], [["Disk full.", "b"], 0]);
});

for (const [answer, changed] of [
  [{ name: "sure", value: "a&b" }, { fields: "cat=1&sure=a%26b" }],
  [{ name: "_seen", value: "99" }, { seen: "99" }],
  [
    { name: "join", value: "7", call: "merge" },
    { name: "merge", fields: "cat=1&join=7" },
  ],
]) {
  test(`the answer ${answer.name} sends the action again with a new id, ahead of the others`, async () => {
    const held = heldReply();
    const tab = openTab({ replies: [held.reply], answers: [answer] });
    await tab.tap("edit", "cat=1");
    await tab.tap("edit", "later");
    await held.release({ question: "Sure?" });
    const [asked, answered, later] = tab.sent;
    assert.notEqual(answered.id, asked.id);
    assert.deepEqual(answered, { ...asked, id: answered.id, ...changed });
    assert.equal(later.fields, "later");
  });
}

for (const [how, answer] of [
  ["declined", { name: "", value: "" }],
  ["closed", null],
]) {
  test(`a question that is ${how} just after the tap drops the action, and redraws its screen`, async () => {
    const tab = openTab({ replies: [{ question: "Sure?" }], answers: [answer] });
    await tab.tap("name", "a");
    assert.deepEqual(tab.asked, [["Sure?", undefined]]);
    assert.deepEqual([tab.sentFields(), tab.redrawn, tab.outbox.records.size], [["a"], ["#/here"], 0]);
  });
}

test("an action is in the outbox while it is sent, and leaves it with the reply", async () => {
  const held = heldReply();
  const tab = openTab({ replies: [held.reply] });
  await tab.tap("name", "a");
  const record = onlyRecord(tab.outbox);
  assert.deepEqual(
    [record.id, tab.queue.holdsUnstored(), tab.queue.isOnFirstTry(record)],
    [tab.sent[0].id, false, true],
  );
  await held.release();
  assert.equal(tab.outbox.records.size, 0);
});

test("an action that the outbox refuses is still sent, and holds the tab open until then", async () => {
  const tab = openTab({ outbox: { ...memoryOutbox(), store: async () => false }, replies: [new Offline()] });
  await tab.tap("name", "a");
  assert.equal(tab.queue.holdsUnstored(), true);
  await tab.reconnect();
  assert.deepEqual(tab.announced, ["a"]);
});

test("a later tab sends what was left behind, with the same id, however often it looks", async () => {
  const { outbox, sent } = await leftBehind();
  const tab = openTab({ outbox });
  await Promise.all([tab.resume(), tab.resume()]);
  assert.deepEqual([tab.sent, tab.redrawn, outbox.records.size], [sent, [], 0]);
});

test("of two tabs, one sends a stored action and the other redraws", async () => {
  const { outbox } = await leftBehind();
  const tabs = [openTab({ outbox }), openTab({ outbox })];
  await Promise.all(tabs.map((tab) => tab.resume()));
  assert.deepEqual(
    tabs.map((tab) => [tab.sent.length, tab.redrawn.length]),
    [
      [1, 0],
      [0, 1],
    ],
  );
});

test("a tab sends the answer that another tab has given to its question", async () => {
  const first = await leftBehind();
  const answers = [{ name: "sure", value: "1" }];
  const second = openTab({ outbox: first.outbox, replies: [{ question: "Sure?" }, new Offline()], answers });
  await second.resume();
  await first.reconnect();
  assert.equal(first.sent[1].fields, "cat=1&sure=1");
  assert.deepEqual(first.sent[1], second.sent[1]);
});

test("a sign-out leaves a stored action waiting for its owner", async () => {
  const tab = openTab({ replies: [new Refused("Sign in.", 401)] });
  await tab.tap("name", "a");
  assert.deepEqual([tab.announced, tab.unsent, onlyRecord(tab.outbox).refusal], [[], ["a"], undefined]);
});

test("what is refused after waiting stays with its reason, until it is sent again with a new id", async () => {
  const tab = openTab({ replies: [new Offline(), { error: "Disk full." }] });
  await tab.tap("name", "a");
  await tab.reconnect();
  await tab.resume();
  const refused = onlyRecord(tab.outbox);
  assert.deepEqual([refused.refusal, tab.sent.length], ["Disk full.", 2]);
  await quiet(await tab.queue.sendAgain((await tab.outbox.storedActions())[0]));
  assert.notEqual(tab.sent[2].id, refused.id);
  assert.deepEqual([tab.announced, tab.outbox.records.size], [["Disk full.", "a"], 0]);
});

test("a question that comes unbidden names its action, which outlives a swipe but not a No", async () => {
  const { outbox } = await leftBehind();
  const question = { question: "Sure?" };
  const tab = openTab({ outbox, replies: [question, question], answers: [null, { name: "", value: "" }] });
  await tab.resume();
  assert.deepEqual([tab.asked, onlyRecord(outbox).refusal], [[["Sure?", "cat=1"]], "Unanswered."]);
  await quiet(await tab.queue.sendAgain((await outbox.storedActions())[0]));
  assert.equal(outbox.records.size, 0);
});

test("a discarded action is taken back, since it may have arrived", async () => {
  const tab = await leftBehind();
  await tab.queue.discard(onlyRecord(tab.outbox));
  await quiet();
  assert.deepEqual(tab.sentFields(), ["cat=1", `action_id=${tab.sent[0].id}`]);
  assert.deepEqual([tab.unsent, tab.outbox.records.size], [[], 0]);
});

test("discarding the action that is being sent loses none of those behind it, and its question is not put", async () => {
  const held = heldReply();
  const tab = openTab({ replies: [held.reply] });
  await tab.tap("name", "a");
  await tab.tap("edit", "b");
  await tab.queue.discard(onlyRecord(tab.outbox));
  await held.release({ question: "Sure?" });
  assert.deepEqual([tab.sent.map(({ name }) => name), tab.asked], [["name", "edit", "take_back"], []]);
});

test("a later decision about a visit replaces the earlier one, and leaves other visits alone", async () => {
  const tab = openTab({ replies: [new Offline(), new Offline(), new Offline()] });
  await tab.tap("name", "wrong", { options: { decides: "1" } });
  await tab.tap("name", "other", { options: { decides: "2" } });
  await tab.tap("name", "right", { options: { decides: "1" } });
  assert.deepEqual(tab.unsent, ["other", "right"]);
  await tab.reconnect();
  assert.deepEqual(tab.sentFields().slice(3), ["other", `action_id=${tab.sent[0].id}`, "right"]);
});

for (const [what, reply, kept] of [
  ["stored", { facts: { stored: [0, 1] } }, []],
  ["stored in part", { error: "Not a photo.", facts: { stored: [1] } }, ["a.jpg"]],
  ["met a full disk", new Refused("Disk full.", 400), ["a.jpg", "b.jpg"]],
  ["got a reply that does not say", {}, ["a.jpg", "b.jpg"]],
]) {
  test(`of photos that were ${what}, the outbox keeps ${kept.length}`, async () => {
    const tab = openTab({ replies: [reply] });
    const files = ["a.jpg", "b.jpg"].map((name) => ({ name, blob: new File(["x"], name) }));
    await tab.tap("upload", "", { files });
    await tab.resume();
    const left = await tab.outbox.storedActions();
    assert.deepEqual(
      left.flatMap((action) => action.files.map(({ name }) => name)),
      kept,
    );
    assert.equal(tab.sent.length, 1);
  });
}
