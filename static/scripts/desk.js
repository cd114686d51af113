// Keeps the desk, and the owner's part of a task's page, up to date. A stream only says that something has changed.
// The content is fetched with the owner's cookie, and no field that can hold a draft is ever replaced.
{
  const holder = document.querySelector("[data-refresh]");
  const isDesk = holder?.id === "desk";
  const within = (root, selector) => [...root.querySelectorAll(selector)];
  const draftFields = "textarea[id], input[id]";
  const pauseBetweenFetches = 500;

  // Drafts outlast the sending of another form, which loads the page anew.
  const draftKey = (field) => `draft ${field.id}`;

  function keepDraft(field, text) {
    try {
      if (text) sessionStorage.setItem(draftKey(field), text);
      else sessionStorage.removeItem(draftKey(field));
    } catch {} // storage is switched off
  }

  function restoreDrafts(root) {
    try {
      for (const field of within(root, draftFields)) {
        field.value ||= sessionStorage.getItem(draftKey(field)) ?? "";
        if (field.value) field.closest("details")?.toggleAttribute("open", true);
      }
    } catch {} // likewise
  }

  // The second half of a double click would be refused, and its refusal would hide that the first one counted.
  let sentAt = -Infinity;

  function send(event) {
    if (event.timeStamp - sentAt < 1000) return event.preventDefault();
    sentAt = event.timeStamp;
    for (const field of within(event.target, draftFields)) keepDraft(field, "");
  }

  // A near wire answers between the halves of a double click, and the second would press a button of the next task.
  function ignoreSecondClick(event) {
    if (event.detail > 1 && event.target.closest("form button")) event.preventDefault();
  }

  // retire takes a need off the page, unless something is written in it.
  function retire(need) {
    if (!within(need, "textarea").some((field) => field.value.trim())) return need.remove();
    if (need.hasAttribute("data-outdated")) return;

    need.toggleAttribute("data-outdated", true);
    for (const part of within(need, ".quoted, button")) part.remove();

    const note = document.createElement("p");
    note.className = "notice mt-2";
    note.role = "status";
    note.textContent = "This task has moved on, so your draft cannot be sent. It stays here for you to copy.";
    need.querySelector(".decisions").before(note);
  }

  // New needs go last, so that they push nothing away from under the pointer.
  function updateNeeds(fresh) {
    const list = document.getElementById("needs");
    for (const need of [...list.children]) {
      if (!fresh.getElementById(need.id)) retire(need);
    }
    for (const need of [...fresh.getElementById("needs").children]) {
      if (document.getElementById(need.id)) continue;
      list.append(need);
      need.toggleAttribute("data-fresh", isDesk);
      restoreDrafts(need);
    }
  }

  function updateParts(fresh) {
    for (const part of within(fresh, "[data-live]")) {
      const shown = document.getElementById(part.id);
      if (shown && shown.textContent !== part.textContent) shown.replaceWith(part);
    }
  }

  let wanted = Boolean(holder) && (isDesk || document.cookie.includes("agentgram_desk="));

  async function fetchAndShow() {
    const response = await fetch(holder.dataset.refresh);
    if (response.status === 204) wanted = false; // it is another's task, or the sign-in has ended
    if (response.status !== 200 && response.status !== 401) return;

    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    const isSignedIn = Boolean(fresh.getElementById("needs"));
    document.getElementById("signed-out")?.toggleAttribute("hidden", isSignedIn);
    if (!isSignedIn) return;

    await settled();
    showAges(holder);
    showAges(fresh);
    updateNeeds(fresh);
    updateParts(fresh);
    if (isDesk) document.title = fresh.title;
  }

  let due = false;
  let busy = false;

  // refresh has one request under way at a time, and always one more after the last call.
  async function refresh() {
    due = true;
    if (busy) return;

    busy = true;
    while (due && wanted) {
      due = false;
      await fetchAndShow().catch(() => {}); // the stream shows that the wire is out of reach
      await htmx.timeout(pauseBetweenFetches);
    }
    busy = false;
  }

  if (wanted) {
    holder.addEventListener("input", ({ target }) => target.matches(draftFields) && keepDraft(target, target.value));
    holder.addEventListener("submit", send);
    holder.addEventListener("click", ignoreSecondClick);
    addEventListener("htmx:after:swap", refresh, { capture: true });

    // Time alone makes a task stuck, and ends a sign-in.
    const refreshIfSeen = () => document.hidden || refresh();
    setInterval(refreshIfSeen, 20000);
    document.addEventListener("visibilitychange", refreshIfSeen);

    restoreDrafts(holder);
    if (isDesk) history.replaceState(null, "", holder.dataset.refresh); // a reload does not repeat "You approved"
    else refresh();
  }
}
