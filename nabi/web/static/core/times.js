// Writes each <time> in the reader's language and time zone.

const MS_PER_MINUTE = 60 * 1000;
const MINUTES_PER_HOUR = 60;
const MINUTES_PER_DAY = 24 * MINUTES_PER_HOUR;
// An age is given in minutes up to an hour and a half, then in hours up to two days.
const IN_MINUTES_BELOW = 1.5 * MINUTES_PER_HOUR;
const IN_HOURS_BELOW = 2 * MINUTES_PER_DAY;

/** @param {Element} root */
export function localiseTimes(root) {
  const language = document.documentElement.lang;
  for (const time of root.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    if (time.hasAttribute("data-age")) time.textContent = ageOf(moment, language);
    else time.textContent = moment.toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
  }
}

/**
 * For example, "3 hours ago".
 * @param {Date} moment
 * @param {string} language
 */
function ageOf(moment, language) {
  const minutes = (Date.now() - moment.getTime()) / MS_PER_MINUTE;
  const words = new Intl.RelativeTimeFormat(language);
  if (minutes < IN_MINUTES_BELOW) return words.format(Math.round(-minutes), "minute");
  if (minutes < IN_HOURS_BELOW) return words.format(Math.round(-minutes / MINUTES_PER_HOUR), "hour");
  return words.format(Math.round(-minutes / MINUTES_PER_DAY), "day");
}
