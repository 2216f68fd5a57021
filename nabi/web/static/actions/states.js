// An action, and the states that it passes through. queue.js changes a state only through `move`.

/** @import { Reply } from "../core/server.js" */
/** @import { ChosenFile } from "../core/uploads.js" */
/** @import { Draft } from "../screens/drafts.js" */

/**
 * What a person asks for.
 * @typedef {object} Wish
 * @property {string} name the handler
 * @property {string} fields a query string
 * @property {string} [seen] the version of the gallery that the person was looking at
 * @property {string} [label] the text of its button
 * @property {string} owner who was signed in
 * @property {string} address the screen that it was made on
 * @property {ChosenFile[]} files
 * @property {Record<string, string | undefined>} options the data- attributes of the form and its button
 * @property {Draft[]} drafts what was typed into the form, which ends when the action succeeds
 */

/**
 * @typedef {object} Progress
 * @property {string} id of its receipt, which an answer to a question changes
 * @property {string} key its lasting key in the outbox
 * @property {number} madeAt in milliseconds
 * @property {State} state
 * @property {Promise<void>} [storing] ends when the outbox has taken it or refused it
 * @property {boolean} [stored] whether the outbox has it
 * @property {Reply} [reply] once it is answered
 * @property {string} [refusal] once it is refused: why
 */

/** @typedef {Wish & Progress} Action Plain data, which the outbox can store. */
/** @typedef {"tapped" | "waiting" | "answered" | "refused" | "ended"} State */
/** @typedef {"stall" | "reply" | "amend" | "refuse" | "retry" | "end"} Step */

/** @type {Record<State, Partial<Record<Step, State>>>} */
const NEXT = {
  // On its first try, with the person looking.
  tapped: { stall: "waiting", reply: "answered", amend: "tapped", refuse: "refused", end: "ended" },
  // It may have arrived or not, so it keeps its id. Nobody may be looking when its reply comes.
  waiting: { stall: "waiting", reply: "answered", amend: "waiting", refuse: "refused", end: "ended" },
  // Its reply is being drawn. It is never sent again, but what the reply refused stays in the outbox as refused.
  answered: { stall: "answered", end: "ended" },
  // It has had no effect, and stays in the outbox until its owner tries again or discards it.
  refused: { retry: "waiting", end: "ended" },
  ended: {},
};

/**
 * @param {Action} action
 * @param {Step} step
 * @param {Partial<Action>} [changes]
 */
export function move(action, step, changes) {
  const state = NEXT[action.state][step];
  if (!state) throw new Error(`An action that is ${action.state} cannot ${step}.`);
  Object.assign(action, changes, { state });
}

/** @param {Action} action */
export function isUnsent({ state }) {
  return state === "tapped" || state === "waiting";
}

/**
 * A record in the outbox has outlived its first try. Only its refusal tells its two states apart.
 * @param {{ refusal?: string }} record
 * @returns {State}
 */
export function storedState({ refusal }) {
  return refusal === undefined ? "waiting" : "refused";
}
