import assert from "node:assert/strict";
import { test } from "node:test";
import { shortcutOf } from "../../nabi/web/static/widgets/review_queue.js";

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
