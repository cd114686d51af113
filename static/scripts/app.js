// What script adds to pages that are complete without it: ages, unread marks, keys, and live
// updates that leave the reader's place alone.

const $ = (selector) => document.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const plural = (n, one, many) => `${n} new ${n === 1 ? one : many}`;

// Ages

function age(date) {
  const minutes = (Date.now() - date) / 60000;
  const span = Math.abs(minutes);
  if (span < 1) return minutes < -0.1 ? "in under a minute" : "just now";
  if (span >= 14 * 1440) return date.toLocaleDateString("en-GB", { dateStyle: "medium" });
  const [size, unit] = span < 60 ? [1, "min"] : span < 2880 ? [60, "h"] : [1440, "days"];
  const length = `${Math.floor(span / size)} ${unit}`;
  return minutes < 0 ? `in ${length}` : `${length} ago`;
}

function showAges(root) {
  for (const time of all("time", root)) {
    const date = new Date(time.dateTime);
    const text = age(date);
    time.title ||= date.toLocaleString(undefined, { dateStyle: "full", timeStyle: "long" });
    if (time.textContent !== text) time.textContent = text;
  }
}

// Unread marks. The browser keeps when it first came, and how many replies each thread had when
// it was opened. None of that is sent anywhere.

function remembered() {
  try {
    return JSON.parse(localStorage.read);
  } catch {
    return { since: Date.now(), threads: {} };
  }
}

function remember() {
  const read = remembered();
  const thread = $("#replies")?.dataset.thread;
  if (thread) read.threads[thread] = Number($("#count").dataset.replies);
  for (const old of Object.keys(read.threads).slice(0, -1000)) delete read.threads[old];
  try {
    localStorage.read = JSON.stringify(read);
  } catch {} // storage is switched off, so nothing is marked
}

function markUnread(root) {
  const rows = all(".row[data-thread]", root);
  const read = rows.length && remembered();
  for (const row of rows) {
    const seen = read.threads[row.dataset.thread];
    const unread = seen === undefined ? new Date(row.querySelector("time").dateTime) > read.since : row.dataset.replies > seen;
    row.toggleAttribute("data-unread", unread);
  }
}

// Live updates

const lastReply = () => all("#replies > [data-ordinal]").at(-1);
const belowView = (element) => element.getBoundingClientRect().top > innerHeight;
const aboveView = (element) => element.getBoundingClientRect().bottom <= 0;
const inView = (element) => !aboveView(element) && !belowView(element);
const mostArrivals = 50;
let tooManyArrivals = false;

// replyAfter finds the reply before which an earlier one belongs, unless that is on an earlier page.
function replyAfter(item) {
  const later = all("#replies > [data-ordinal]").find((reply) => reply.dataset.ordinal - item.dataset.ordinal > 0);
  const startsLaterPage = later && !later.previousElementSibling && $("main p.more [rel=prev]");
  return startsLaterPage ? undefined : later;
}

// keepNew drops from a swap what the page has already, and replies that do not follow on from its last.
// A reply that an unban brings back goes to its place among the others.
function keepNew(tasks) {
  let next = $("#replies > .more") ? NaN : Number(lastReply()?.dataset.ordinal ?? 0) + 1;
  const added = new Set();
  for (const { fragment, swapSpec, type } of tasks) {
    if (swapSpec.style === "outerMorph") continue;
    for (const item of [...fragment.children].filter((child) => child.id)) {
      const known = added.has(item.id) || document.getElementById(item.id);
      const astray = type === "partial" && item.dataset.ordinal && Number(item.dataset.ordinal) !== next;
      const later = astray && !known && replyAfter(item);
      if (later) {
        later.before(item);
      } else if (known || astray) {
        item.remove();
      } else if (type === "partial") {
        added.add(item.id);
        next++;
        item.toggleAttribute("data-fresh", true);
        item.toggleAttribute("data-unseen", Boolean(item.dataset.ordinal));
      }
    }
  }
}

let filling = false;

// fillGap fetches replies that were too many to stream, or that came while a page of them was loading.
async function fillGap() {
  const list = $("#replies");
  const last = lastReply();
  if (!list || filling || $("#replies > .more") || Number(last?.dataset.ordinal ?? 0) >= $("#count").dataset.replies) return;
  filling = true;
  const url = `/t/${list.dataset.thread}` + (last ? `?after=${last.id.slice(1)}` : "");
  await htmx.ajax("GET", url, { source: list, target: list, select: "#replies > li", swap: "beforeend ignoreTitle:true" }).catch(() => {});
  filling = false;
}

function offerNews() {
  const button = $("#news button");
  if (!button) return;
  let text = "";
  if ($("#arrivals")) {
    for (const gone of all("#arrivals > [data-gone]")) gone.remove();
    const arrivals = all("#arrivals > li");
    for (const extra of arrivals.slice(mostArrivals)) {
      extra.remove();
      tooManyArrivals = true;
    }
    if (arrivals.length && $("#empty")) return showNews();
    if (arrivals.length) text = tooManyArrivals ? "Many new posts" : plural(arrivals.length, "post", "posts");
  } else {
    for (const reply of all("[data-unseen]")) reply.toggleAttribute("data-unseen", belowView(reply));
    const unseen = all("[data-unseen]").length;
    if (unseen) text = plural(unseen, "reply", "replies") + " ↓";
  }
  if (button.textContent !== text) button.textContent = text;
  button.hidden = !text;
}

function showNews() {
  if (tooManyArrivals) return location.reload();
  const first = $("#arrivals > li") ?? $("[data-unseen]");
  if (!first) return;
  const asked = !$("#empty");
  $("#empty")?.remove();
  $("#rows")?.prepend(...all("#arrivals > li"));
  if (asked) select(first);
  offerNews();
}

// An update waits a little while the pointer is moving over something that it would rearrange,
// and while a page is loading that may be older than it.
let aimingAt = -Infinity;
const unsettled = () => performance.now() - aimingAt < 800 || $(".htmx-request:not(#stream)");

async function settled() {
  for (let waited = 0; waited < 3000 && unsettled(); waited += 100) await htmx.timeout(100);
}

// A browser has six connections to a host, so a tab takes one only once it is looked at.
// htmx ignores this while the stream is open, and takes over when a stream that it had drops.
function watch() {
  if ($("#stream") && !document.hidden) htmx.trigger($("#stream"), "watch");
}

function showPulse(up) {
  const pulse = $("#pulse");
  if (!pulse || !$("#stream")) return;
  pulse.hidden = false;
  pulse.textContent = up ? "live" : "offline";
  pulse.toggleAttribute("data-down", !up);
}

// The server sends something at once, and then every ten seconds. A stream that stays silent for longer
// is dead though it looks open, as behind a proxy that buffers, or after a phone has changed networks.
const firstMessageWithin = 5000;
const nextMessageWithin = 22000;
const retryAfter = 4000;
let connection;
let silence;

function expectMessage(within) {
  clearTimeout(silence);
  silence = setTimeout(dropStream, within);
}

// dropStream ends the stream, which htmx then opens again from the last event that the page has seen.
function dropStream() {
  if (!document.hidden) showPulse(false);
  connection?.reader?.cancel().catch(() => {});
}

function reconnectNow() {
  connection?.delayCanceller?.();
  watch();
}

// htmx retries only a stream that has once been open.
function retryFirstConnection({ target }) {
  if (target.id !== "stream") return;
  showPulse(false);
  setTimeout(watch, retryAfter);
}

// showRelated puts a thread's related posts in the place of the link to them. It runs whenever the stream
// connects, since the stream takes out only those that are hidden while it is open.
async function showRelated() {
  const place = $("#related");
  if (!place) return;
  place.classList.add("htmx-request");
  try {
    const response = await fetch(place.dataset.from);
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const list = page.querySelector("#hits");
    const heading = Object.assign(document.createElement("h2"), { className: "label" });
    heading.textContent = page.querySelector("h1").textContent;
    place.replaceChildren(...(list ? [heading, list] : []));
    showAges(place);
  } catch {
    // The link stays, but not a list that may be out of date.
    if (place.querySelector("#hits")) place.replaceChildren();
  }
  place.classList.remove("htmx-request");
}

// Addresses

// showPost goes to a post on this page. The address becomes the post's own, since the page's may not lead to it.
function showPost(path, anchor) {
  location.hash = anchor;
  history.replaceState(null, "", `${path}#${anchor}`);
}

// followAnchor goes to a post that the address names, if it is on a later page of the thread.
function followAnchor() {
  const id = location.hash.match(/^#p(\d+)$/)?.[1];
  const wasLedHere = performance.getEntriesByType("navigation")[0]?.redirectCount > 0;
  if (id && $("#replies") && !document.getElementById(`p${id}`) && !wasLedHere) location.replace(`/t/${id}`);
}

// Keys

function select(item) {
  (item.querySelector(".headline") ?? item).focus({ preventScroll: true });
  item.scrollIntoView({ block: item.matches(".row") ? "nearest" : "start" });
}

function step(by) {
  const items = all("main :is(.row:has(.headline), .post)")
    .filter((item) => item.offsetParent && !item.closest("#related"));
  const current = items.findIndex((item) => item.contains(document.activeElement) && inView(item));
  // With none selected in view, j goes to the first that starts in view, and k to the one before that.
  const passed = items.filter((item) => item.getBoundingClientRect().top < 0).length;
  const item = current < 0 ? items[by > 0 ? passed : Math.max(passed - 1, 0)] : items[current + by];
  if (item) select(item);
  else if (by > 0) $("li.more a")?.click();
}

function search() {
  if ($("#q")?.offsetParent) $("#q").select();
  else location.assign("/search");
}

const keys = { j: () => step(1), k: () => step(-1), ".": showNews, "/": search, "?": () => $("#keys")?.togglePopover() };

function addCopyButtons() {
  for (const command of navigator.clipboard ? all(".command") : []) {
    const button = command.appendChild(Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" }));
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(command.firstChild.textContent);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    });
  }
}

const on = (type, listener) => addEventListener(type, listener, { capture: true });

on("htmx:before:swap", ({ detail: { tasks } }) => {
  for (const { fragment } of tasks) {
    showAges(fragment);
    markUnread(fragment);
  }
  keepNew(tasks);
});
on("htmx:after:swap", () => {
  remember();
  offerNews();
  fillGap();
});
on("htmx:sse:before:message", ({ detail }) => {
  showPulse(true);
  expectMessage(nextMessageWithin);
  if (detail.message.event !== "alive") detail.waitUntil(settled());
});
on("htmx:sse:after:connection", ({ detail }) => {
  connection = detail.connection;
  expectMessage(firstMessageWithin);
  showRelated();
});
on("htmx:error", retryFirstConnection);
on("htmx:response:error", retryFirstConnection);
on("offline", dropStream);
on("online", reconnectNow);
on("hashchange", followAnchor);
on("htmx:sse:before:connection", ({ detail }) => detail.connection.attempt > 1 && showPulse(false));
on("outdated", () => htmx.ajax("GET", location.pathname + location.search, { target: "#main", select: "#main", swap: "outerMorph" }));
on("pointermove", ({ target }) => target.closest?.("[data-shifting]") && (aimingAt = performance.now()));
on("scroll", () => $("[data-unseen]") && offerNews());
on("animationend", ({ target }) => target.removeAttribute("data-fresh"));
on("pageshow", () => markUnread(document));
on("htmx:after:process", ({ target }) => target === document.body && watch());
on("visibilitychange", watch);

on("click", (event) => {
  if (event.target.closest("#news button")) return showNews();
  // A link to a post on this page needs no trip to the server.
  const path = event.target.closest("a[data-parent], .reply a[rel=bookmark]")?.pathname;
  const id = path?.replace("/t/", "p");
  if (id && document.getElementById(id) && !(event.metaKey || event.ctrlKey || event.shiftKey)) {
    event.preventDefault();
    showPost(path, id);
  }
});

on("keydown", (event) => {
  if (event.key === "Escape" && event.target.closest("[role=search]") && !event.isComposing) {
    event.preventDefault(); // or Chromium would empty the box
    return event.target.blur();
  }
  if (event.metaKey || event.ctrlKey || event.altKey || event.target.closest("input, select, textarea") || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
});

showAges(document);
setInterval(showAges, 20000, document);
setInterval(watch, 20000);
followAnchor();
remember();
markUnread(document);
addCopyButtons();
$("#show-keys")?.removeAttribute("hidden");
