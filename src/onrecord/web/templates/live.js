// Keeps a page current, and keeps what its reader typed. The buttons work without it.
"use strict";
const address = new URL(location.href);
for (const key of ["token", "confirm", "checkin", "masked"]) address.searchParams.delete(key); // the token is in a cookie now
history.replaceState(null, "", address); // also keeps a reload from sending a form again

const offline = document.getElementById("offline");
const regions = (root) => [...root.querySelectorAll("[data-live]")];
const toggled = new WeakSet(); // <details> that the reader opened or closed
const PATIENCE = 5000; // ms after which a form that went nowhere, as after Esc, may be sent again
let version = "", sending = false, checked = false;

addEventListener("click", (event) => {
  // The second half of a double click may fall on a button that the first half brought there.
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
  const summary = event.target.closest("summary");
  if (summary) toggled.add(summary.parentElement);
});

// Unsent text is stored under its field's `data-keep`, so it outlasts a reload and a restart of the server.
for (const field of document.querySelectorAll("[data-keep]")) {
  const keep = () => field.value ? localStorage.setItem(field.dataset.keep, field.value) : localStorage.removeItem(field.dataset.keep);
  field.value ||= localStorage.getItem(field.dataset.keep) ?? "";
  field.addEventListener("input", keep);
  keep();
}

addEventListener("pageshow", () => { sending = false; });
addEventListener("submit", async (event) => {
  if (checked) return;
  if (sending) return event.preventDefault();
  const { target: form, submitter } = event, field = form.querySelector("[data-keep]");
  sending = true;
  submitter?.setAttribute("aria-busy", "true");
  const release = () => { sending = false; submitter?.removeAttribute("aria-busy"); };
  setTimeout(release, PATIENCE);
  if (!field) return;
  // Text is sent only to a server that will take it.
  event.preventDefault();
  offline.hidden = await ask().then(() => true, () => false);
  if (!offline.hidden) return release();
  await new Promise(setTimeout); // a form cannot be sent during its own submit event
  localStorage.removeItem(field.dataset.keep);
  checked = true;
  form.requestSubmit(submitter);
  checked = false;
});

// Changes a node in place. One that was replaced or moved would lose its scroll, focus and selection.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.data = fresh.data);
  if (old.matches("details") && (old.open || toggled.has(old))) fresh.open = old.open;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);

  const named = new Map([...old.children].filter((child) => child.id).map((child) => [child.id, child]));
  let next = old.firstChild;
  const dropUntil = (end) => {
    while (next !== end) {
      const gone = next;
      next = next.nextSibling;
      named.delete(gone.id);
      gone.remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    const same = child.id ? named.get(child.id) : next;
    if (same?.nodeName === child.nodeName && same.id === child.id) {
      dropUntil(same);
      next = same.nextSibling;
      update(same, child);
    } else {
      old.insertBefore(child, next);
    }
  }
  dropUntil(null);
}

async function ask() {
  const response = await fetch(address, { headers: { "If-None-Match": version }, cache: "no-store" });
  if (!response.ok && response.status !== 304) throw new Error(response.statusText);
  return response;
}

async function refresh() {
  const response = await ask();
  if (response.status === 304) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (sending) return;
  for (const fresh of regions(page)) {
    const old = document.getElementById(fresh.id);
    if (old) update(old, fresh);
  }
  version = response.headers.get("ETag");
}

async function watch() {
  if (!document.hidden) offline.hidden = await refresh().then(() => true, () => false);
  setTimeout(watch, 1000);
}
if (regions(document).length) setTimeout(watch, 1000);
