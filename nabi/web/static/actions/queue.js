// The actions that wait for the server. They go one at a time, in order, and none is dropped for a lost signal.
// This file touches no page, server or storage. actions.js gives it the real ones, and its tests give it others.
import { isSignedOut, Offline } from "../core/server.js";
import { isUnsent, move, storedState } from "./states.js";

/** @import { Reply } from "../core/server.js" */
/** @import { Action, Wish } from "./states.js" */

/**
 * The button that was pressed in a question. One with no name declines.
 * @typedef {{ name: string, value: string, call?: string }} Answer
 */

/**
 * @typedef {object} Outbox
 * @property {(name: string) => boolean} takes whether it stores actions for this handler
 * @property {(action: Action) => Promise<boolean>} store gives whether it is stored
 * @property {() => Promise<Action[]>} storedActions oldest first
 * @property {(key: string) => Promise<Omit<Action, "files"> | undefined>} storedRecord
 * @property {(key: string) => Promise<void>} unstore
 * @property {(key: string, work: () => Promise<void>) => Promise<void>} alone keeps other tabs off that action
 */

/**
 * @typedef {object} Page
 * @property {(action: Action) => Promise<Reply>} send
 * @property {(work: () => Promise<void>) => void} attempt runs the work, and again after a lost signal
 * @property {(action: Action, reply: Reply) => Promise<void>} follow draws what the reply says
 * @property {(reply: Reply) => void} announce shows its notice or error
 * @property {(question: string, about?: Action) => Promise<Answer | null>} ask gives null if it was swiped away
 * @property {() => string} unanswered the refusal for a question that was swiped away
 * @property {(address?: string) => void} redraw the screen; with an address, only if it is that one
 * @property {(unsent: Action[]) => void} showWaiting
 */

// The handler that undoes an action if it has arrived, and otherwise makes sure that it never takes effect.
export const TAKE_BACK = "take_back";

export class ActionQueue {
  /**
   * An action stays in line until its reply has been drawn, since until then its button can be tapped again.
   * @type {Action[]}
   */
  #line = [];
  #isRunning = false;
  #lastMadeAt = 0;
  #outbox;
  #page;

  /**
   * @param {Outbox} outbox
   * @param {Page} page
   */
  constructor(outbox, page) {
    this.#outbox = outbox;
    this.#page = page;
  }

  /** @param {Wish} wish */
  add(wish) {
    const last = this.#line.at(-1);
    if (!last || !repeats(wish, last)) {
      for (const earlier of this.#line.filter((one) => replaces(wish, one))) this.#withdraw(earlier);
      this.#enter(wish);
    }
    this.#carryOn();
  }

  /** Takes up what an earlier visit, or another tab, has left in the outbox. */
  async resume() {
    const stored = await this.#outbox.storedActions();
    this.#line.push(...stored.filter((action) => isUnsent(action) && !this.#inLine(action)));
    this.#carryOn();
  }

  /** @param {Action} refused */
  async sendAgain(refused) {
    move(refused, "retry", { id: newId(), refusal: undefined });
    await this.#outbox.store(refused);
    await this.resume();
  }

  /** @param {Action} listed as the outbox gave it */
  async discard(listed) {
    await this.#withdraw(this.#inLine(listed) ?? listed);
    this.#carryOn();
  }

  /** @param {Action} action */
  isOnFirstTry(action) {
    return this.#inLine(action)?.state === "tapped";
  }

  /** Whether closing the tab would lose an action. */
  holdsUnstored() {
    return this.#line.some((action) => isUnsent(action) && !action.stored);
  }

  /** @param {Action} stored */
  #inLine({ key }) {
    return this.#line.find((action) => action.key === key && isUnsent(action));
  }

  /** @param {Wish} wish */
  #enter(wish) {
    // The outbox is sorted by this time, so no two actions may share one.
    this.#lastMadeAt = Math.max(Date.now(), this.#lastMadeAt + 1);
    const id = newId();
    /** @type {Action} */
    const action = { ...wish, id, key: id, madeAt: this.#lastMadeAt, state: "tapped" };
    this.#line.push(action);
    if (this.#outbox.takes(action.name)) action.storing = this.#store(action);
    return action;
  }

  /**
   * A lost reply looks just like a lost request, so the server is told to take the action back.
   * @param {Action} action
   */
  async #withdraw(action) {
    const { owner, address, id, state } = action;
    this.#leaveLine(action, "end");
    if (state !== "refused") {
      const fields = `action_id=${id}`;
      await this.#enter({ name: TAKE_BACK, fields, owner, address, files: [], options: {}, drafts: [] }).storing;
    }
    await action.storing;
    await this.#outbox.unstore(action.key);
  }

  /**
   * @param {Action} action
   * @param {"end" | "refuse"} step
   * @param {Partial<Action>} [changes]
   */
  #leaveLine(action, step, changes) {
    if (action.state !== "ended") move(action, step, changes);
    this.#line = this.#line.filter((other) => other !== action);
  }

  /** @param {Action} action */
  async #store(action) {
    action.stored = await this.#outbox.store(action);
    this.#showWaiting();
  }

  #showWaiting() {
    this.#page.showWaiting(this.#line.filter((action) => isUnsent(action) && action.name !== TAKE_BACK));
  }

  #carryOn() {
    this.#showWaiting();
    if (this.#line.length) this.#page.attempt(this.#runLine);
  }

  // One function for the queue's whole life, so that `attempt` keeps it once however often it stalls.
  #runLine = async () => {
    if (this.#isRunning) return;
    this.#isRunning = true;
    try {
      while (this.#line.length) await this.#run(this.#line[0]);
    } catch (error) {
      for (const action of this.#line) move(action, "stall");
      throw error;
    } finally {
      this.#isRunning = false;
      this.#showWaiting();
    }
  };

  /** @param {Action} action */
  async #run(action) {
    await action.storing;
    if (action.state === "answered") await this.#draw(action);
    else if (action.stored) await this.#outbox.alone(action.key, () => this.#sendStored(action));
    else await this.#send(action);
  }

  /** @param {Action} action */
  async #sendStored(action) {
    const record = await this.#outbox.storedRecord(action.key);
    if (record && storedState(record) === "waiting") {
      // Another tab may have answered a question about it.
      const { id, name, fields, seen } = record;
      await this.#send(Object.assign(action, { id, name, fields, seen }));
    } else {
      // Another tab has dealt with it, so this tab's screen may be out of date.
      this.#leaveLine(action, "end");
      this.#page.redraw();
    }
  }

  /** @param {Action} action which its owner may withdraw at any `await` */
  async #send(action) {
    if (!isUnsent(action)) return;
    const reply = await this.#replyTo(action);
    if (!isUnsent(action)) return;
    if (reply.question) {
      await this.#putQuestion(action, reply.question);
      return;
    }
    const left = leftOver(action, reply);
    move(action, "reply", { reply });
    if (left) await this.#outbox.store({ ...action, ...left });
    else if (action.stored) await this.#outbox.unstore(action.key);
  }

  /**
   * A refusal is a reply too, so only a lost signal is thrown.
   * @param {Action} action
   * @returns {Promise<Reply>}
   */
  async #replyTo(action) {
    try {
      return await this.#page.send(action);
    } catch (error) {
      // After a sign-out, it stays in the outbox until its owner has signed in again.
      if (error instanceof Offline || isSignedOut(error)) throw new Offline();
      return { error: error instanceof Error ? error.message : String(error) };
    }
  }

  /**
   * A signal that is lost meanwhile repeats only the drawing.
   * @param {Action} action
   */
  async #draw(action) {
    const reply = action.reply ?? {};
    const finish = () => {
      this.#leaveLine(action, "end");
      this.#page.announce(reply);
    };
    try {
      await this.#page.follow(action, reply);
    } catch (error) {
      if (!(error instanceof Offline)) finish();
      throw error;
    }
    finish();
  }

  /**
   * The answer keeps the action's place, ahead of those that wait behind it.
   * @param {Action} action
   * @param {string} question
   */
  async #putQuestion(action, question) {
    const comesUnbidden = action.stored && action.state === "waiting";
    const answer = await this.#page.ask(question, comesUnbidden ? action : undefined);
    if (!isUnsent(action)) return;
    if (answer?.name) {
      move(action, "amend", amendedBy(answer, action));
      if (action.stored) await this.#store(action);
      return;
    }
    // A question that came unbidden may be swiped away unread, and that is no answer.
    if (comesUnbidden && !answer) {
      this.#leaveLine(action, "refuse", { refusal: this.#page.unanswered() });
      await this.#outbox.store(action);
    } else {
      this.#leaveLine(action, "end");
      if (action.stored) await this.#outbox.unstore(action.key);
    }
    this.#page.redraw(action.address);
  }
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * What stays in the outbox as refused: each file that the server has not stored, which may exist nowhere else,
 * or an action whose error nobody may be there to read.
 * @param {Action} action
 * @param {Reply} reply
 * @returns {Partial<Action> | undefined}
 */
function leftOver({ stored, state, files }, { error, facts }) {
  const unstored = files.filter((_, place) => !facts?.stored?.includes(place));
  const stays = unstored.length > 0 || (error && state === "waiting");
  return stored && stays ? { files: unstored, refusal: error ?? "" } : undefined;
}

/**
 * @param {Answer} answer
 * @param {Action} action
 * @returns {Partial<Action>}
 */
function amendedBy({ name, value, call }, action) {
  const again = { id: newId(), name: call ?? action.name };
  if (name === "_seen") return { ...again, seen: value };
  return { ...again, fields: `${action.fields}&${new URLSearchParams([[name, value]])}` };
}

/**
 * Of two decisions about one visit, only the later is meant.
 * @param {Wish} wish
 * @param {Action} earlier
 */
function replaces({ options }, earlier) {
  return options.decides !== undefined && options.decides === earlier.options.decides;
}

/**
 * The same tap on another day is another event.
 * @param {Wish} wish
 * @param {Action} last
 */
function repeats(wish, last) {
  const isToday = new Date(last.madeAt).toDateString() === new Date().toDateString();
  return isToday && contentOf(wish) === contentOf(last);
}

/** @param {Wish} wish */
function contentOf({ name, fields, files }) {
  return JSON.stringify([name, fields, files.map(({ blob }) => [blob.name, blob.size, blob.lastModified])]);
}
