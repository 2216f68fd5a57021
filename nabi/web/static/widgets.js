// What happens in the browser alone: drawing a box, comparing photos, ticking, keys and local times.

const all = (root, selector) => [...root.querySelectorAll(selector)];

// Items that were skipped stay away until the queue is opened again, or the next key would land on them.
const skipped = new Set();
const about = (item) => all(item, "input:is([type=hidden], [type=checkbox])").map((field) => field.value).join();
addEventListener("hashchange", () => skipped.clear());

function setBox(form, edges) {
  const [left, top, right, bottom] = edges;
  form.querySelector("input[name=box]").value = edges.map((edge) => edge.toFixed(4)).join(" ");
  form.querySelector(".drawn").style.inset = [top, 1 - right, 1 - bottom, left].map((edge) => `${100 * edge}%`).join(" ");
  all(form, "[data-edge]").forEach((slider, place) => (slider.value = edges[place]));
}

const sliders = (form) => all(form, "[data-edge]").map((slider) => slider.valueAsNumber);

function draw(frame, down) {
  const area = frame.getBoundingClientRect();
  const within = (share) => Math.min(1, Math.max(0, share));
  const point = (event) => [within((event.clientX - area.left) / area.width), within((event.clientY - area.top) / area.height)];
  const [x, y] = point(down);
  down.preventDefault();
  frame.setPointerCapture(down.pointerId);
  frame.onpointermove = (move) => {
    const [u, v] = point(move);
    if (Math.min(Math.abs(u - x), Math.abs(v - y)) < 0.02) return;
    setBox(frame.closest("form"), [Math.min(x, u), Math.min(y, v), Math.max(x, u), Math.max(y, v)]);
  };
  frame.onlostpointercapture = () => (frame.onpointermove = null);
}

function zoom(dialog, times) {
  for (const pane of all(dialog, ".panes > div")) {
    pane.firstElementChild.style.width = pane.firstElementChild.style.height = `${100 * times}%`;
    pane.scrollTo((pane.scrollWidth - pane.clientWidth) / 2, (pane.scrollHeight - pane.clientHeight) / 2);
  }
}

function compare(dialog, ids) {
  all(dialog, "img").forEach((image, place) => (image.src = `/picture/${ids[place]}/large?at=${Date.now()}`));
  dialog.showModal();
  zoom(dialog, (dialog.querySelector("[data-zoom]").value = 1));
}

function age(moment) {
  const minutes = (moment - Date.now()) / 60000;
  const [size, unit] = minutes > -90 ? [1, "minute"] : minutes > -2880 ? [60, "hour"] : [1440, "day"];
  return new Intl.RelativeTimeFormat(document.documentElement.lang).format(Math.round(minutes / size), unit);
}

// After each redraw.
export function enliven(root) {
  for (const item of all(root, ".item")) if (skipped.has(about(item))) item.remove();
  for (const time of all(root, "time")) {
    const moment = new Date(time.dateTime);
    const style = { dateStyle: "medium", timeStyle: "short" };
    time.textContent = "age" in time.dataset ? age(moment) : moment.toLocaleString(document.documentElement.lang, style);
  }
  for (const frame of all(root, "[data-draw]")) setBox(frame.closest("form"), sliders(frame.closest("form")));
  for (const image of all(root, ".printed img")) image.loading = "eager";
  root.querySelector(".subtabs [aria-current]")?.parentElement.scrollTo(root.querySelector(".subtabs [aria-current]").offsetLeft - 60, 0);
}

// Once.
export function listen(root) {
  root.addEventListener("pointerdown", (event) => {
    const frame = event.target.closest("[data-draw]");
    if (frame) draw(frame, event);
  });
  root.addEventListener("input", ({ target }) => {
    if ("edge" in target.dataset) setBox(target.form, sliders(target.form));
    if ("zoom" in target.dataset) zoom(target.closest("dialog"), target.value);
  });
  root.addEventListener("click", (event) => {
    const target = event.target.closest("button, input");
    const has = (name) => target && name in target.dataset;
    if (has("compare")) compare(root.querySelector("#compare"), target.dataset.compare.split(" "));
    if (has("skip")) skipped.add(about(target.form)), target.form.remove();
    if (has("select")) target.select();
    if (has("print")) print();
    if (has("tickAll")) {
      const boxes = all(target.closest("[data-ticks]"), "input[type=checkbox]");
      const tick = boxes.some((box) => !box.checked);
      for (const box of boxes) box.checked = tick;
    }
  });
  addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input[data-live], input[list]:is([data-call=upload] *, [data-call=drop] *)")) {
      event.preventDefault(); // Enter would press the form's first button, which is some other cat
    } else if (event.key === "Enter" && !event.isComposing && event.target.matches("input[name=name]")) {
      const own = event.target.closest(".row")?.querySelector("button");
      if (own) event.preventDefault(), own.click();
    } else if (!event.target.matches("input:not([type=checkbox]), textarea, select") && !(event.ctrlKey || event.metaKey || event.altKey || event.repeat)) {
      // By place on the keyboard, so that the keys work with a Korean layout too.
      const key = event.code.replace(/^(Key|Digit|Numpad)/, "").toLowerCase();
      root.querySelector(".item")?.querySelector(`[data-key="${CSS.escape(key)}"]`)?.click();
    }
  });
}
