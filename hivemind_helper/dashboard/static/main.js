// Connects clicks and keys to the page, the forms and the stream of news.

import { act, closeForm, openForm, reportSeen, submit } from "./forms.js";
import { stayLive } from "./live.js";
import { go, refresh } from "./page.js";

const byId = (id) => document.getElementById(id);
const parameter = (name) => new URLSearchParams(location.search).get(name);
const search = byId("search");
let beforeSearch = "?view=overview";
let typing;

function runSearch() {
  clearTimeout(typing);
  const searching = parameter("view") === "search";
  if (!searching) beforeSearch = location.search || "?view=overview";
  const url = search.value.trim() ? `?${new URLSearchParams({ view: "search", q: search.value })}` : beforeSearch;
  go(url, { replace: searching });
}

// The open entry covers controls that Tab would otherwise reach.
function keepFocusIn(drawer, event) {
  const stops = [...drawer.querySelectorAll("a[href], button")];
  const isLeaving = event.shiftKey ? [drawer, stops[0]].includes(event.target) : event.target === stops.at(-1);
  if (!isLeaving) return;
  event.preventDefault();
  stops.at(event.shiftKey ? -1 : 0).focus();
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = localStorage.theme = dark ? "light" : "dark";
}

document.addEventListener("click", (event) => {
  if (!event.target.closest("#sync")) byId("sync").open = false;
  const control = event.target.closest("a[href^='?'], button");
  if (!control) return;
  if (control.matches("a")) {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    clearTimeout(typing); // A search that has yet to run would lead away again.
    go(control.href, { from: control });
    if (parameter("view") !== "search") search.value = "";
  } else if (event.detail > 1 && control.id !== "theme") {
    event.preventDefault(); // By a double click's second half, another button may stand here.
  } else if (control.dataset.action) act(control);
  else if (control.dataset.form) openForm(control.dataset);
  else if ("cancel" in control.dataset) closeForm();
  else if (control.id === "theme") switchTheme();
});

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target === search.form) runSearch();
  else submit(event.target);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing) return;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    return target.form?.requestSubmit();
  }
  if (key === "Tab" && target.closest(".drawer")) return keepFocusIn(target.closest(".drawer"), event);
  // A field of a form that has just closed keeps the focus until the next frame.
  const isTyping = target.matches("input, textarea") && !target.closest("dialog");
  if (byId("dialog").open || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const shortcuts = {
    "/": () => search.focus(),
    n: () => byId("new").click(),
    Escape: () => (byId("sync").open ? (byId("sync").open = false) : byId("close")?.click()),
  };
  if (!Object.hasOwn(shortcuts, key)) return;
  event.preventDefault();
  shortcuts[key]();
});

search.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(runSearch, 150);
});

addEventListener("popstate", () => {
  search.value = parameter("q") ?? "";
  refresh({ asked: true });
});

// On a narrow screen the tabs scroll sideways.
function showCurrentTab() {
  const tab = document.querySelector("nav [aria-current]");
  if (!tab) return;
  const [tabs, box] = [tab.parentElement, tab.getBoundingClientRect()];
  tabs.scrollLeft += box.left + box.width / 2 - tabs.clientWidth / 2;
}

let shownView = parameter("view");
new ResizeObserver(showCurrentTab).observe(byId("sidebar"));
byId("app").addEventListener("shown", () => {
  if (shownView !== parameter("view")) showCurrentTab();
  shownView = parameter("view");
  reportSeen();
});
document.addEventListener("visibilitychange", reportSeen);

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
stayLive();
reportSeen();
