// The server renders everything. This only fetches it again without a reload.
"use strict";

const byId = (id) => document.getElementById(id);

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

// latest gives a function that runs work after a pause, and only for its last
// call. work is handed a check of whether it still is the last.
function latest(pause, work) {
  let calls = 0;
  return (...args) => {
    const mine = ++calls;
    const current = () => mine === calls;
    setTimeout(() => current() && work(current, ...args).catch(() => {}), pause);
  };
}

async function fetchPage(address, options) {
  const answer = await fetch(address, options);
  if (answer.redirected) throw new Error("signed out");
  return new DOMParser().parseFromString(await answer.text(), "text/html");
}

function post(form, action) {
  const body = new URLSearchParams(new FormData(form));
  body.set("action", action);
  return fetchPage(form.getAttribute("action"), { method: "POST", body });
}

// swap puts a fresh copy of an element in its place, keeping focus and open sections.
function swap(old, fresh) {
  const focused = old.contains(document.activeElement) && document.activeElement;
  for (const section of old.querySelectorAll("details[id][open]")) {
    fresh.querySelector("#" + CSS.escape(section.id))?.setAttribute("open", "");
  }
  old.replaceWith(fresh);
  const again = focused && byId(focused.id);
  again?.focus?.();
  if (again && typeof focused.selectionStart === "number") again.setSelectionRange(focused.selectionStart, focused.selectionEnd);
}

// After a save, reloading should read the page and not post it again.
history.replaceState(null, "", document.querySelector("[data-address]")?.dataset.address ?? location.href);

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Lists follow their search field.
const search = latest(150, async (current, form) => {
  const page = await fetchPage(location.pathname + "?" + new URLSearchParams(new FormData(form)));
  if (current()) swap(byId(form.dataset.search), page.getElementById(form.dataset.search));
});
on("input", "form[data-search]", search);

// A field that decides which others are required has the form drawn again.
const redraw = latest(0, async (current, form) => {
  const sent = new Map([...form.elements].map((control) => [control, control.value]));
  const fresh = (await post(form, "redraw")).getElementById(form.id);
  if (!current() || !fresh) return;
  for (const control of form.elements) {
    if (control.value === sent.get(control) || !control.id) continue;
    const twin = fresh.querySelector("#" + CSS.escape(control.id));
    if (!twin) return; // what was typed meanwhile would have no place
    twin.value = control.value;
  }
  swap(form, fresh);
});
on("change", "[data-redraws]", (control) => redraw(control.form));

const preview = latest(300, async (current, form) => {
  const part = await post(form, "preview");
  if (current()) byId("preview").replaceChildren(...part.body.childNodes);
});
on("input", "form[data-previews]", preview);

function clearRow(row) {
  for (const control of row.querySelectorAll("input:not([type=hidden]), select, textarea")) control.value = "";
}

let addedRows = 0;
on("click", "[data-add-row]", (button) => {
  const row = button.previousElementSibling.cloneNode(true);
  const suffix = "-new" + ++addedRows;
  for (const name of ["id", "for", "aria-describedby"]) {
    for (const element of row.querySelectorAll(`[${name}]`)) element.setAttribute(name, element.getAttribute(name) + suffix);
  }
  clearRow(row);
  row.style.removeProperty("display");
  button.before(row);
  row.querySelector("[id]").focus();
});

// A row is emptied and hidden, not removed, so that the server learns that it is gone.
on("click", "[data-remove-row]", (button) => {
  const row = button.closest(".row");
  clearRow(row);
  row.style.display = "none";
  row.parentElement.querySelector("[data-add-row]").focus();
  row.dispatchEvent(new Event("input", { bubbles: true }));
});

// The time-value builder.
let timedField;
const build = latest(0, async (current) => {
  const query = new URLSearchParams(new FormData(byId("builder").firstElementChild));
  const format = byId("at-dateTimeFormat");
  query.set("inherited", format.value || format.placeholder);
  const built = await (await fetch("/timevalue?" + query)).json();
  if (!current()) return;
  byId("built").textContent = built.token;
  byId("reading").textContent = built.reading;
  byId("insert").disabled = !built.token;
});
on("input", "#builder", () => {
  byId("insert").disabled = true;
  build();
});
on("click", "[data-time-value]", (button) => {
  timedField = button.previousElementSibling;
  for (const shape of document.querySelectorAll("[data-paths-only]")) shape.disabled = timedField.id !== "at-filePath";
  if (byId("format").selectedOptions[0].disabled) byId("format").value = "";
  byId("builder").showModal();
  build();
});
on("submit", "#builder form", (_, event) => {
  if (event.submitter.value !== "insert") return;
  const before = timedField.value.slice(0, timedField.selectionStart);
  const needsQuotes = /whereClause|sqlOverride/.test(timedField.id) && before.split("'").length % 2 === 1 && !/EPOCH/.test(byId("format").value);
  const token = byId("built").textContent;
  timedField.setRangeText(needsQuotes ? `'${token}'` : token, timedField.selectionStart, timedField.selectionEnd, "end");
  timedField.dispatchEvent(new Event("input", { bubbles: true }));
});

// A part with data-refresh reads itself again every so many seconds, but not
// under someone who is selecting its text or moving through it by keyboard.
(function refresh() {
  const part = document.querySelector("[data-refresh]");
  if (!part) return;
  setTimeout(async () => {
    const busy = () => document.hidden || part.querySelector(":focus-visible") || !getSelection().isCollapsed;
    const page = busy() ? null : await fetchPage(location.href).catch(() => null);
    const fresh = page && !page.querySelector("[role=alert]") && page.getElementById(part.id);
    if (fresh && !busy()) swap(part, fresh);
    else if (!busy()) part.dataset.stale = "AME is not answering, or you are signed out. This may be out of date.";
    refresh();
  }, 1000 * part.dataset.refresh);
})();
