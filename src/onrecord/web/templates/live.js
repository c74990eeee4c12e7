// Keeps a page current. Every page also works without it, by reloading.
"use strict";
const address = new URL(location.href);
address.searchParams.delete("token"); // it is in a cookie now
history.replaceState(null, "", address); // also keeps a reload from sending a form again

const regions = (root) => [...root.querySelectorAll("[data-live]")];
const served = new Map(regions(document).map((region) => [region.id, region.outerHTML]));
const toggled = new Map();
let version = "", pressing = false, sending = false;

addEventListener("click", ({ target }) => {
  const details = target.closest("summary")?.parentElement;
  if (details?.id) toggled.set(details.id, !details.open);
});
addEventListener("pointerdown", ({ button }) => { pressing = button === 0; });
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => { pressing = false; });
addEventListener("pageshow", () => { sending = false; });
addEventListener("submit", (event) => {
  if (sending) return event.preventDefault();
  sending = true;
  event.submitter?.setAttribute("aria-busy", "true");
});

// Returns false if the region must wait, because the reader is clicking or selecting in it.
function replace(fresh) {
  const old = document.getElementById(fresh.id), html = fresh.outerHTML, selection = getSelection();
  if (!old || served.get(fresh.id) === html) return true;
  if (pressing || sending || (!selection.isCollapsed && old.contains(selection.anchorNode))) return false;
  const focused = old.contains(document.activeElement) && document.activeElement.closest("[id]").id;
  const linked = document.getElementById(location.hash.slice(1));
  for (const details of fresh.querySelectorAll("details[id]")) {
    const before = document.getElementById(details.id);
    if (before && (toggled.has(details.id) || before.contains(linked))) details.open = before.open;
  }
  served.set(fresh.id, html);
  old.replaceWith(fresh);
  const again = focused && document.getElementById(focused);
  if (again) (again.matches("details") ? again.firstElementChild : again).focus({ preventScroll: true });
  return true;
}

async function refresh() {
  const response = await fetch(address, { headers: { "If-None-Match": version }, cache: "no-store" });
  if (response.status === 304) return;
  if (!response.ok) throw new Error(response.statusText);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (regions(page).map(replace).every(Boolean)) version = response.headers.get("ETag");
}

async function watch() {
  const offline = document.getElementById("offline");
  if (!document.hidden) offline.hidden = await refresh().then(() => true, () => false);
  setTimeout(watch, offline.hidden ? 1000 : 5000);
}
if (served.size) setTimeout(watch, 1000);
