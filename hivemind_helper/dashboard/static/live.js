// The stream of news. A browser allows six connections to a host, so one tab listens and tells the others.

import { follow } from "./page.js";

const tabs = new BroadcastChannel(location.pathname);

function hear({ stamp }) {
  document.getElementById("gone").hidden = Boolean(stamp);
  document.body.classList.toggle("disconnected", !stamp);
  if (stamp) follow(stamp);
}

function listen() {
  let latest = null;
  const tell = (news) => {
    latest = news;
    tabs.postMessage(news);
    hear(news);
  };
  const source = new EventSource("events");
  source.onmessage = (event) => tell({ stamp: event.data });
  source.onerror = () => tell({ stamp: null });
  addEventListener("pagehide", () => source.close());
  tabs.onmessage = () => latest && tabs.postMessage(latest);
  return new Promise(() => {}); // Holds the lock until this tab goes.
}

export function stayLive() {
  tabs.onmessage = ({ data }) => data !== "hello" && hear(data);
  tabs.postMessage("hello");
  navigator.locks.request(location.pathname, listen);
  document.addEventListener("visibilitychange", () => follow());
  addEventListener("pageshow", (event) => event.persisted && location.reload());
}
