// Forms and one-click writes. A form is never redrawn, so a refusal cannot cost what was typed.

import { notebookForm, parse, refresh } from "./page.js";
import { isUnseen } from "./steady.js";

const dialog = document.getElementById("dialog");
const UNREACHABLE = { message: "The dashboard’s server does not answer. What you typed is still here." };
// Forms that were closed with Escape, for when they are opened again.
const drafts = new Map();
const REPEAT_MS = 1500;
let lastSaved = 0;
let reported = "";

function paragraph(className, message) {
  const element = Object.assign(document.createElement("p"), { className });
  message.split("`").forEach((part, index) => {
    element.append(index % 2 ? Object.assign(document.createElement("code"), { textContent: part }) : part);
  });
  return element;
}

function toast(message, tone = "") {
  const element = paragraph(`toast ${tone}`, message);
  document.getElementById("toasts").append(element);
  element.onclick = () => element.remove();
  setTimeout(() => element.remove(), (tone ? 10000 : 3000) + 50 * message.length);
}

function post(fields) {
  return fetch("write", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(fields) });
}

// A breaking change has been seen once its entry is open in a tab that is in front.
export function reportSeen() {
  const ids = document.querySelector("[data-unseen]")?.dataset.unseen;
  if (!ids || ids === reported || document.hidden) return;
  reported = ids;
  post({ action: "seen", ids }).catch(() => (reported = ""));
}

async function send(fields, control) {
  control.setAttribute("aria-busy", "true");
  try {
    const response = await post(fields);
    const reply = { ok: response.ok, ...(await response.json()) };
    if (reply.ok) {
      if (reply.message) toast(reply.message);
      for (const warning of reply.warnings) toast(warning, "warning");
    }
    refresh({ asked: reply.ok });
    return reply;
  } catch {
    return UNREACHABLE;
  } finally {
    control.removeAttribute("aria-busy");
  }
}

export async function act(button) {
  if (button.hasAttribute("aria-busy")) return;
  if (isUnseen(button)) return toast("That button has just changed, so nothing was done. Look again, then press it.", "warning");
  const reply = await send({ ...button.dataset }, button);
  if (!reply.ok) toast(reply.message, "warning");
}

const isTyped = (input) => input.matches("textarea, input:not([type])");
const isField = (input) => isTyped(input) || input.name === "priority";
const isUntouched = (input) =>
  isField(input) && (isTyped(input) ? input.value === input.defaultValue : input.selectedOptions[0].defaultSelected);
const hasTypedText = (form) => ![...form.elements].filter(isField).every(isUntouched);

export async function openForm({ form: name, kind, key = "", draft }) {
  const query = new URLSearchParams({ form: name, kind, key }).toString();
  const filters = document.getElementById("filters") ? `${location.search.slice(1)}&` : ""; // A new entry starts with them.
  let form = drafts.get(draft ?? query);
  try {
    if (!form) {
      const response = await fetch(`form?${filters}${query}`);
      if (!response.ok) return toast((await response.json()).message, "warning");
      form = parse(await response.text()).querySelector("form");
    }
  } catch {
    return toast("The dashboard’s server does not answer.", "warning");
  }
  form.dataset.query = draft ?? query; // New starts with another kind in each view, and is still one form.
  show(form);
  const firstField = [...form.elements].find((input) => isTyped(input) && !input.disabled);
  (firstField ?? form.querySelector("footer [data-cancel]")).focus();
}

function show(form) {
  dialog.replaceChildren(form);
  showFieldsOfKind(form);
  dialog.showModal();
}

export function closeForm() {
  drafts.delete(dialog.firstChild.dataset.query);
  dialog.close();
}

// What is typed lives only in this page.
addEventListener("beforeunload", (event) => {
  const forms = [...drafts.values(), dialog.open && dialog.firstChild, notebookForm()].filter(Boolean);
  if (forms.some(hasTypedText)) event.preventDefault();
});

dialog.addEventListener("cancel", () => {
  const form = dialog.firstChild;
  if (hasTypedText(form)) drafts.set(form.dataset.query, form);
  else drafts.delete(form.dataset.query);
});

dialog.addEventListener("change", ({ target }) => {
  if (target.name === "kind") {
    clearProblems(target.form);
    showFieldsOfKind(target.form);
  } else if (target.dataset.appendTo && target.value) {
    const list = document.getElementById(target.dataset.appendTo);
    list.value = `${list.value.trim()}\n${target.value}`.trim();
    target.value = "";
  }
});

function showFieldsOfKind(form) {
  const chosen = form.querySelector("[name=kind]:checked");
  if (!chosen) return;
  for (const field of form.querySelectorAll("[data-kinds]")) {
    field.hidden = !field.dataset.kinds.split(" ").includes(chosen.value);
    for (const input of field.querySelectorAll("[name]")) input.disabled = field.hidden;
  }
  form.elements.key.placeholder = chosen.dataset.keyExample;
  form.elements.text.placeholder = chosen.dataset.textExample;
}

export async function submit(form, overrides = {}) {
  const isRepeat = form.id === "composer" && !form.elements.text.value && Date.now() - lastSaved < REPEAT_MS;
  if (isRepeat || form.hasAttribute("aria-busy")) return;
  const action = form.dataset.write;
  const fields = { action, ...Object.fromEntries(new FormData(form)) };
  // A browser alters some characters on the way in, and a teammate may have changed a field that we left alone.
  for (const input of [...form.elements].filter(isUntouched)) {
    if (!input.disabled && (action === "edit" || !input.value)) delete fields[input.name];
  }
  const reply = await send({ ...fields, ...overrides }, form);
  clearProblems(form);
  if (!reply.ok) return showProblem(form, reply);
  lastSaved = Date.now();
  drafts.delete(form.dataset.query);
  if (dialog.contains(form)) dialog.close();
  else if (form.elements.text?.value === fields.text) form.reset();
}

// The person may have closed the form, or left its view, while it was on its way.
function showProblem(form, reply) {
  if (form.dataset.query) {
    drafts.set(form.dataset.query, form);
    if (!dialog.open) show(form);
  }
  if (!form.isConnected) toast(`Not saved. ${reply.message} The form still has what you typed.`, "warning");
  (reply.newer ? showNewer : showRefusal)(form, reply);
}

function clearProblems(form) {
  for (const problem of form.querySelectorAll("[data-problem]")) problem.remove();
  for (const input of form.querySelectorAll("[aria-invalid]")) {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-describedby");
  }
}

function showRefusal(form, { message, field: name }) {
  const error = Object.assign(paragraph("error", message), { id: `${form.id}-refusal`, role: "alert" });
  error.dataset.problem = "";
  const field = [...form.querySelectorAll("[data-field]:not([hidden])")].find((other) => other.dataset.field === name);
  if (!field) {
    form.querySelector("footer").before(error);
    return error.scrollIntoView({ block: "nearest" });
  }
  field.classList.remove("unneeded");
  field.closest("details")?.setAttribute("open", "");
  field.append(error);
  const input = field.querySelector("[name]");
  input.setAttribute("aria-invalid", "true");
  input.setAttribute("aria-describedby", error.id);
  input.focus();
  error.scrollIntoView({ block: "nearest" });
}

// A list becomes the teammate's, with what has been added and removed in this form.
function takeIn(list, theirs) {
  if (!list) return;
  const items = (text) => text.split("\n").map((item) => item.trim()).filter(Boolean);
  const [before, ours] = [items(list.defaultValue), items(list.value)];
  const kept = theirs.filter((item) => ours.includes(item) || !before.includes(item));
  list.defaultValue = theirs.join("\n");
  list.value = [...new Set([...kept, ...ours.filter((item) => !before.includes(item))])].join("\n");
}

function showNewer(form, { newer, version }) {
  const panel = parse(newer).querySelector(".newer");
  const [overwrite, merge] = ["[data-overwrite]", "[data-merge]"].map((selector) => panel.querySelector(selector));
  const { text } = form.elements;
  overwrite?.addEventListener("click", () => submit(form, { version, text: text?.value, successor: overwrite.dataset.successor }));
  if (merge && isUntouched(text)) {
    merge.onclick = () => submit(form, { version, keeps_text: true });
    text.addEventListener("input", () => merge.remove(), { once: true }); // It would drop what is typed now.
  } else merge?.remove();
  if (form.dataset.write === "edit") {
    for (const [name, theirs] of Object.entries(JSON.parse(panel.dataset.lists))) takeIn(form.elements[name], theirs);
  }
  form.querySelector("footer").before(panel);
  panel.focus();
  panel.scrollIntoView({ block: "nearest" });
}
