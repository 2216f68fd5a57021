import assert from "node:assert/strict";
import { test } from "node:test";
import { placeToMark, shortcutOf } from "../../nabi/web/static/widgets/review_queue.js";

const WINDOW = 800;
const item = (top, bottom, hasFocus = false) => ({ top, bottom, hasFocus });

test("the first item that shows by half is marked", () => {
  assert.equal(placeToMark([item(-100, 100), item(100, 300)], WINDOW, 0), 0);
  assert.equal(placeToMark([item(-101, 99), item(99, 299)], WINDOW, 0), 1);
});

test("nothing is marked when no item shows by half", () => {
  assert.equal(placeToMark([item(-300, 20), item(750, 950)], WINDOW, 0), -1);
  assert.equal(placeToMark([], WINDOW, 0), -1);
});

test("a very tall item is marked once it fills half of the window", () => {
  assert.equal(placeToMark([item(400, 5000)], WINDOW, 0), 0);
  assert.equal(placeToMark([item(401, 5000)], WINDOW, 0), -1);
});

test("the item that a person works in is marked, but only while it is in view", () => {
  assert.equal(placeToMark([item(0, 200), item(200, 400, true)], WINDOW, 0), 1);
  assert.equal(placeToMark([item(0, 200), item(900, 1100, true)], WINDOW, 0), 0);
});

test("an item under an offer is not in view", () => {
  assert.equal(placeToMark([item(0, 200), item(200, 400)], WINDOW, 150), 1);
});

test("a shortcut is the key's place, whatever letter a Korean layout gives it", () => {
  assert.equal(shortcutOf({ code: "KeyY", key: "ㅛ" }), "y");
  assert.equal(shortcutOf({ code: "Digit1" }), "1");
  assert.equal(shortcutOf({ code: "Numpad1" }), "1");
});

test("a key that is held down, or pressed with a modifier, is no shortcut", () => {
  for (const flag of ["repeat", "ctrlKey", "metaKey", "altKey"]) {
    assert.equal(shortcutOf({ code: "KeyX", [flag]: true }), "", flag);
  }
});
