// Showing the page that the address names, without a reload.

import { morph } from "./morph.js";
import { steadily } from "./steady.js";

const app = document.getElementById("app");
const failed = document.getElementById("failed");
let requests = 0;
let newest = app.dataset.stamp;
let refreshed = Date.now();
let following = false;
let opener = null;
let isOwn = false; // whether the person has asked for the next update
let composer = null; // outlives its view, with what was typed into it

export const parse = (html) => new DOMParser().parseFromString(html, "text/html");
export const notebookForm = () => document.getElementById("composer") ?? composer;

export async function refresh({ asked = false } = {}) {
  isOwn ||= asked;
  const request = ++requests;
  let response, body;
  try {
    response = await fetch(location.href);
    body = await response.text();
  } catch {
    return; // The stream of news notices too, and says so.
  }
  if (request !== requests || response.status === 403) return;
  failed.hidden = response.ok;
  if (!response.ok) {
    failed.textContent = `This page is out of date. ${JSON.parse(body).message}`;
    return;
  }
  refreshed = Date.now();
  const page = parse(body);
  const viewBefore = app.querySelector("main > div").id;
  const drawerBefore = app.querySelector(".drawer");
  const wasInDrawer = drawerBefore?.contains(document.activeElement);
  document.title = page.title;
  composer = notebookForm();
  if (composer && !composer.isConnected) page.getElementById("composer")?.replaceWith(composer);
  steadily(() => morph(app, page.getElementById("app")), isOwn);
  isOwn = false;
  if (app.querySelector("main > div").id !== viewBefore) scrollTo(0, 0);
  const drawer = app.querySelector(".drawer");
  const hasLostFocus = wasInDrawer && !drawer?.contains(document.activeElement); // Its button is gone.
  if (drawer !== drawerBefore || hasLostFocus) (drawer ?? opener)?.focus({ preventScroll: true });
  app.dispatchEvent(new Event("shown"));
}

// A burst of news costs one request at a time, and a hidden tab one a minute, for the count in its title.
export async function follow(stamp = newest) {
  newest = stamp;
  if (following || (document.hidden && Date.now() - refreshed < 55_000)) return;
  following = true;
  for (let asked; asked !== newest && app.dataset.stamp !== newest; ) {
    asked = newest;
    await refresh();
  }
  following = false;
}

export function go(url, { replace = false, from = null } = {}) {
  if (from && !from.closest(".drawer")) opener = from;
  history[replace ? "replaceState" : "pushState"](null, "", url);
  return refresh({ asked: true });
}
