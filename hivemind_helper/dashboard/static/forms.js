// Forms and one-click writes. A form is never redrawn, so a refusal cannot cost what was typed.

import { parse, refresh } from "./page.js";

const dialog = document.getElementById("dialog");
const UNREACHABLE = { message: "The dashboard’s server does not answer. What you typed is still here." };
// Forms that were closed with Escape, for when they are opened again.
const drafts = new Map();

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

async function send(fields, control) {
  control.setAttribute("aria-busy", "true");
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch("write", { method: "POST", headers, body: JSON.stringify(fields) });
    const reply = { ok: response.ok, ...(await response.json()) };
    if (reply.ok) {
      toast(reply.message);
      for (const warning of reply.warnings) toast(warning, "warning");
    }
    refresh();
    return reply;
  } catch {
    return UNREACHABLE;
  } finally {
    control.removeAttribute("aria-busy");
  }
}

export async function act(button) {
  if (button.hasAttribute("aria-busy")) return;
  const reply = await send({ ...button.dataset }, button);
  if (!reply.ok) toast(reply.message, "warning");
}

const isTyped = (input) => input.matches("textarea, input:not([type])");
const isUntouched = (input) => isTyped(input) && input.value === input.defaultValue;

export async function openForm({ form: name, kind, key = "" }) {
  const query = new URLSearchParams({ form: name, kind, key }).toString();
  let form = drafts.get(query);
  try {
    if (!form) {
      const response = await fetch(`form?${query}`);
      if (!response.ok) return toast((await response.json()).message, "warning");
      form = parse(await response.text()).querySelector("form");
    }
  } catch {
    return toast("The dashboard’s server does not answer.", "warning");
  }
  form.dataset.query = query;
  dialog.replaceChildren(form);
  showFieldsOfKind(form);
  dialog.showModal();
  [...form.elements].find((input) => isTyped(input) && !input.disabled).focus();
}

export function closeForm() {
  drafts.delete(dialog.firstChild.dataset.query);
  dialog.close();
}

dialog.addEventListener("cancel", () => {
  const form = dialog.firstChild;
  if ([...form.elements].filter(isTyped).every(isUntouched)) drafts.delete(form.dataset.query);
  else drafts.set(form.dataset.query, form);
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
  if (form.hasAttribute("aria-busy")) return;
  const action = form.dataset.write;
  const fields = { action, ...Object.fromEntries(new FormData(form)), ...overrides };
  // A browser alters some characters on the way in, and a teammate may have changed a field that we left alone.
  if (action !== "answer") for (const input of [...form.elements].filter(isUntouched)) delete fields[input.name];
  const reply = await send(fields, form);
  clearProblems(form);
  if (reply.newer) showNewer(form, reply);
  else if (!reply.ok) showRefusal(form, reply);
  else if (dialog.contains(form)) closeForm();
  else if (form.elements.text.value === fields.text) form.reset();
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
  if (!field) return form.querySelector("footer").before(error);
  field.classList.remove("unneeded");
  field.append(error);
  const input = field.querySelector("[name]");
  input.setAttribute("aria-invalid", "true");
  input.setAttribute("aria-describedby", error.id);
  input.focus();
}

function showNewer(form, { newer, version }) {
  const panel = parse(newer).querySelector(".newer");
  panel.querySelector("[data-overwrite]").onclick = () => submit(form, { version });
  form.querySelector("footer").before(panel);
  panel.focus();
}
