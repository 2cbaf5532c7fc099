"use strict";

// A link to a phase opens it.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

// showPresent scrolls a large graph to the first phase that is not finished.
function showPresent() {
  const box = document.querySelector(".graph, .chain");
  const node = box.querySelector(".started, .blocked, .open");
  if (!node) return;
  const [outer, inner] = [box.getBoundingClientRect(), node.getBoundingClientRect()];
  box.scrollBy(inner.right - outer.left - outer.width * 0.6, inner.bottom - outer.top - outer.height * 0.6);
}

// morph makes a node like a fresh one. Changing only what differs keeps the
// reader's focus, selection and scrolling, and whatever they have opened.
function morph(node, fresh) {
  if (node.nodeName !== fresh.nodeName || node.id !== fresh.id) return node.replaceWith(fresh);
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  const [had, has] = [[...node.childNodes], [...fresh.childNodes]];
  has.forEach((child, i) => (had[i] ? morph(had[i], child) : node.append(child)));
  had.slice(has.length).forEach((child) => child.remove());
}

function tick() {
  const two = (n) => String(Math.floor(n)).padStart(2, "0");
  for (const clock of document.querySelectorAll("[data-since]")) {
    const s = Math.max(0, (Date.now() - clock.dataset.since) / 1000);
    clock.textContent = `${Math.floor(s / 60)}:${two(s % 60)}`;
  }
}

function follow() {
  const token = new URLSearchParams(location.search).get("token");
  const link = document.getElementById("link");
  let fetching = false;
  let stale = false;

  // One request at a time: changes that come meanwhile need only one more.
  async function update() {
    stale = true;
    if (fetching) return;
    fetching = true;
    try {
      while (stale) {
        stale = false;
        const query = new URLSearchParams({ token });
        for (const phase of document.querySelectorAll(".phase[open]")) query.append("open", phase.id);
        const reply = await fetch(`/?${query}`);
        if (!reply.ok) return;
        const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
        document.title = fresh.title;
        morph(document.querySelector("main"), fresh.querySelector("main"));
        tick();
      }
    } catch {
      // The server is gone. Its first event, when it is back, brings an update.
    } finally {
      fetching = false;
    }
  }

  // A browser gives up on some failures, so this does its own reconnecting.
  function connect() {
    const events = new EventSource(`/events?${new URLSearchParams({ token })}`);
    events.onopen = () => (link.className = link.textContent = "live");
    events.onmessage = update;
    events.onerror = () => {
      link.className = link.textContent = "reconnecting";
      events.close();
      setTimeout(connect, 1000);
    };
  }

  document.addEventListener("toggle", (e) => e.target.matches(".phase[open]") && update(), true);
  setInterval(tick, 1000);
  connect();
}

document.addEventListener("click", (e) => reveal(e.target.closest("a")?.getAttribute("href") ?? ""));
reveal(location.hash);
showPresent();
if ("live" in document.body.dataset) follow();
