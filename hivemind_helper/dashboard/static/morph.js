// Makes a live element match a freshly rendered one in place, so that focus, scroll and typed text survive.

const SET_HERE = ["open", "aria-busy", "aria-disabled"];

export function morph(live, fresh) {
  const focused = document.activeElement;
  const anchor = focused?.closest("[id]")?.id;
  patch(live, fresh);
  if (focused === document.activeElement || !anchor) return;
  // It moved, as a card does between columns.
  const home = document.getElementById(anchor);
  const target = focused.isConnected ? focused : (home?.querySelector("a, button") ?? home);
  target?.focus({ preventScroll: true });
}

function patch(live, fresh) {
  if (live.nodeType !== Node.ELEMENT_NODE) {
    if (live.nodeValue !== fresh.nodeValue) live.nodeValue = fresh.nodeValue;
    return;
  }
  // A form belongs to the person who is filling it in.
  if (live.matches("form") || live.isEqualNode(fresh)) return;
  for (const name of live.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !SET_HERE.includes(name)) live.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  }
  patchChildren(live, fresh);
}

// A link must not come to lead elsewhere under the focus. "Show more" means the same wherever it leads.
function identity(node) {
  if (node.id) return `#${node.id}`;
  return node.matches?.("a:not(.more)") ? node.getAttribute("href") : node.nodeName;
}

// Children of one identity pair up in order.
function patchChildren(live, fresh) {
  const unpaired = new Map();
  for (const child of live.childNodes) {
    if (!unpaired.has(identity(child))) unpaired.set(identity(child), []);
    unpaired.get(identity(child)).push(child);
  }
  const pairs = [...fresh.childNodes].map((child) => [unpaired.get(identity(child))?.shift(), child]);
  for (const leftover of [...unpaired.values()].flat()) leftover.remove();
  let next = live.firstChild;
  for (const [kept, child] of pairs) {
    // Moving an element resets its scroll, so white space gives way to it instead.
    while (kept?.nodeType === Node.ELEMENT_NODE && next !== kept && next?.nodeType === Node.TEXT_NODE) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
    if (kept && kept === next) next = next.nextSibling;
    else live.insertBefore(kept ?? child, next);
    if (kept) patch(kept, child);
  }
}
