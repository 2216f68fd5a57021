// Turns Web Push on and off for this browser. service-worker.js shows what arrives.
import { find, findAll } from "../core/dom.js";
import { pageOwner } from "../core/layout.js";
import { call } from "../core/server.js";
import { showError } from "../core/toast.js";

// Who turned them on here, and with which key. The next person to sign in on this browser has not asked for them.
const CHOICE = "nabi-push";

/** @returns {{ owner?: string, key?: string }} */
function choice() {
  return JSON.parse(localStorage.getItem(CHOICE) ?? "{}");
}

function state() {
  if (!(navigator.serviceWorker && "PushManager" in window && "Notification" in window)) return "impossible";
  if (Notification.permission === "denied") return "blocked";
  return Notification.permission === "granted" && choice().owner === pageOwner() ? "on" : "off";
}

/**
 * Call it with each screen that has just been drawn.
 * @param {string} [also] a further part to show
 */
export function showNotificationState(also) {
  for (const part of findAll(document, "[data-push]", HTMLElement)) {
    part.hidden = ![state(), also].includes(part.dataset.push);
  }
}

export async function turnOn() {
  const key = find(document, "#notifications", HTMLElement).dataset.pushKey ?? "";
  // Safari asks only if this comes first in a tap.
  if ((await Notification.requestPermission()) !== "granted") return showNotificationState();
  const subscription = await subscribe(key).catch(console.warn);
  if (!subscription) return showNotificationState("failed");
  const { error } = await tellServer(subscription);
  if (error) showError(error);
  else localStorage.setItem(CHOICE, JSON.stringify({ owner: pageOwner(), key }));
  showNotificationState();
}

export async function turnOff() {
  const { error } = await call("turn_notifications_off", "");
  if (error) return showError(error);
  localStorage.removeItem(CHOICE);
  showNotificationState();
  // A restored backup may still have the subscription.
  await unsubscribe().catch(console.warn);
}

/** A browser may replace its subscription, and a restored gallery may lack it, so each start says it again. */
export function renewSubscription() {
  if (state() !== "on") return;
  subscribe(choice().key ?? "")
    .then(tellServer)
    .catch(console.warn);
}

/** @param {string} key */
async function subscribe(key) {
  const { pushManager } = await navigator.serviceWorker.ready;
  // One that another gallery made at this address has another key, and stands in the way.
  if (choice().key !== key) await unsubscribe();
  return pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
}

async function unsubscribe() {
  const { pushManager } = await navigator.serviceWorker.ready;
  await (await pushManager.getSubscription())?.unsubscribe();
}

/** @param {PushSubscription} subscription */
function tellServer(subscription) {
  const { endpoint = "", keys = {} } = subscription.toJSON();
  const fields = { endpoint, public_key: keys.p256dh ?? "", secret: keys.auth ?? "" };
  return call("turn_notifications_on", new URLSearchParams(fields));
}
