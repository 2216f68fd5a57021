// The actions that wait for the server. They go one at a time, in order, and none is dropped for a lost signal.
// This file touches no page, server or storage. actions.js gives it the real ones, and its tests give it others.
import { isSignedOut, Offline } from "../core/server.js";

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
 * @property {Promise<void>} [storing] ends when the outbox has taken it or refused it
 * @property {boolean} [stored] whether the outbox has it
 * @property {boolean} [waited] whether its first try has failed, or was made by another page
 * @property {Reply} [reply]
 * @property {string} [refusal] why it stays in the outbox without being sent
 */

/** @typedef {Wish & Progress} Action Plain data, which the outbox can store. */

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

export class ActionQueue {
  /**
   * An action stays here until its reply has been drawn, since until then its button can be tapped again.
   * @type {Action[]}
   */
  #waiting = [];
  #isRunning = false;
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
    const id = newId();
    /** @type {Action} */
    const action = { ...wish, id, key: id, madeAt: Date.now() };
    if (!this.#waiting.some((earlier) => repeats(action, earlier))) {
      this.#waiting.push(action);
      if (this.#outbox.takes(action.name)) action.storing = this.#store(action);
      this.#showWaiting();
    }
    this.#page.attempt(this.#runWaiting);
  }

  /** Takes up what an earlier visit, or another tab, has left in the outbox. */
  async resume() {
    const stored = await this.#outbox.storedActions();
    const isNew = (/** @type {Action} */ action) => !this.#waiting.some(({ key }) => key === action.key);
    this.#waiting.push(...stored.filter((action) => !action.refusal && isNew(action)));
    this.#showWaiting();
    if (this.#waiting.length) this.#page.attempt(this.#runWaiting);
  }

  /** @param {Action} refused */
  async sendAgain(refused) {
    await this.#outbox.store({ ...refused, id: newId(), refusal: undefined });
    await this.resume();
  }

  /** @param {Action} action */
  async discard({ key }) {
    await this.#outbox.unstore(key);
    // One that is being sent stays in line, and is passed over at its next try.
    const index = this.#waiting.findIndex((action) => action.key === key);
    if (index > 0 || (index === 0 && !this.#isRunning)) this.#waiting.splice(index, 1);
    this.#showWaiting();
  }

  /** @param {Action} action */
  isOnFirstTry({ key }) {
    return this.#waiting.some((action) => action.key === key && !action.waited);
  }

  /** Whether closing the tab would lose an action. */
  holdsUnstored() {
    return this.#waiting.some((action) => !action.reply && !action.stored);
  }

  /** @param {Action} action */
  async #store(action) {
    action.stored = await this.#outbox.store(action);
    this.#showWaiting();
  }

  #showWaiting() {
    this.#page.showWaiting(this.#waiting.filter((action) => !action.reply));
  }

  // One function for the queue's whole life, so that `attempt` keeps it once however often it stalls.
  #runWaiting = async () => {
    if (this.#isRunning) return;
    this.#isRunning = true;
    try {
      while (this.#waiting.length) await this.#runFirst();
    } catch (error) {
      for (const action of this.#waiting) action.waited = true;
      throw error;
    } finally {
      this.#isRunning = false;
      this.#showWaiting();
    }
  };

  async #runFirst() {
    const action = this.#waiting[0];
    await action.storing;
    if (action.stored && !action.reply) await this.#outbox.alone(action.key, () => this.#runStored(action));
    else await this.#run(action);
  }

  /** @param {Action} action */
  async #runStored(action) {
    const record = await this.#outbox.storedRecord(action.key);
    if (!record || record.refusal) {
      // Another tab has dealt with it, so this tab's screen may be out of date.
      this.#waiting.shift();
      this.#page.redraw();
      return;
    }
    // Another tab may have answered a question about it.
    const { id, name, fields, seen } = record;
    Object.assign(action, { id, name, fields, seen });
    action.reply = await this.#send(action);
    const { question, error } = action.reply;
    // What has waited is kept if any of it is refused: its photo may exist nowhere else, and nobody may be looking.
    if (error && action.waited) await this.#outbox.store({ ...action, refusal: error });
    else if (!question) await this.#outbox.unstore(action.key);
    await this.#run(action);
  }

  /** @param {Action} action */
  async #run(action) {
    // The reply is kept, so that a signal lost during the redraw repeats only the redraw.
    action.reply ??= await this.#send(action);
    const { reply } = action;
    if (reply.question) {
      await this.#putQuestion(action, reply.question);
      return;
    }
    try {
      await this.#page.follow(action, reply);
    } catch (error) {
      if (!(error instanceof Offline)) this.#finish(reply);
      throw error;
    }
    this.#finish(reply);
  }

  /** @param {Reply} reply */
  #finish(reply) {
    this.#waiting.shift();
    this.#page.announce(reply);
  }

  /**
   * A refusal is a reply too, so only a lost signal is thrown.
   * @param {Action} action
   * @returns {Promise<Reply>}
   */
  async #send(action) {
    try {
      return await this.#page.send(action);
    } catch (error) {
      // After a sign-out, it stays in the outbox until its owner has signed in again.
      if (error instanceof Offline || isSignedOut(error)) throw new Offline();
      return { error: error instanceof Error ? error.message : String(error) };
    }
  }

  /**
   * The answer takes the place of the action that was asked about, ahead of those that wait behind it.
   * @param {Action} action
   * @param {string} question
   */
  async #putQuestion(action, question) {
    const comesUnbidden = action.stored && action.waited;
    const answer = await this.#page.ask(question, comesUnbidden ? action : undefined);
    if (!answer?.name) {
      // A question that came unbidden may be swiped away unread, and that is no answer.
      if (comesUnbidden && !answer) await this.#outbox.store({ ...action, refusal: this.#page.unanswered() });
      else if (action.stored) await this.#outbox.unstore(action.key);
      this.#waiting.shift();
      this.#page.redraw(action.address);
      return;
    }
    const answered = { ...action, id: newId(), name: answer.call ?? action.name, reply: undefined };
    if (answer.name === "_seen") answered.seen = answer.value;
    else answered.fields += `&${new URLSearchParams([[answer.name, answer.value]])}`;
    if (action.stored) await this.#store(answered);
    this.#waiting[0] = answered;
  }
}

function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * @param {Action} action
 * @param {Action} earlier
 */
function repeats(action, earlier) {
  // A menu that goes from A to B and back to A means each step.
  if ("onInput" in action.options) return false;
  return contentOf(action) === contentOf(earlier);
}

/** @param {Action} action */
function contentOf({ name, fields, files }) {
  return JSON.stringify([name, fields, files.map(({ blob }) => [blob.name, blob.size, blob.lastModified])]);
}
