// A button that an update has just put somewhere is not the one that the person was aiming at.

const SETTLE_MS = 1000;
const settling = new Map(); // each button's timer
let doubted = new Set(); // buttons that changed under the pointer or the focus
let pointer = null;

const buttons = () => [...document.querySelectorAll("#app [data-action]")];
const meaning = (control) => (control ? JSON.stringify(control.dataset) : null);
const aimedAt = () =>
  [pointer && document.elementFromPoint(...pointer), document.activeElement].map((element) => element?.closest("button"));

function covers(area, box) {
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  return area.left <= x && x <= area.right && area.top <= y && y <= area.bottom;
}

function settle(button) {
  clearTimeout(settling.get(button));
  settling.delete(button);
  button.removeAttribute("aria-disabled");
}

// `isOwn` is for an update that the person has asked for, after which they look again anyway.
export function steadily(update, isOwn) {
  const before = buttons().map((button) => [meaning(button), button.getBoundingClientRect()]);
  const aims = aimedAt().map(meaning);
  update();
  if (isOwn) {
    doubted.clear();
    return [...settling.keys()].forEach(settle);
  }
  for (const [button, box] of buttons().map((each) => [each, each.getBoundingClientRect()])) {
    if (before.some(([was, area]) => was === meaning(button) && covers(area, box))) continue;
    clearTimeout(settling.get(button));
    settling.set(button, setTimeout(settle, SETTLE_MS, button));
    button.setAttribute("aria-disabled", "true");
  }
  aimedAt().forEach((control, index) => {
    if (aims[index] && control?.dataset.action && meaning(control) !== aims[index]) doubted.add(control);
  });
}

// Once it has been refused, a second press is meant.
export const isUnseen = (button) => doubted.delete(button) || settling.has(button);

document.addEventListener("pointermove", ({ clientX, clientY }) => {
  pointer = [clientX, clientY];
  if (doubted.size) doubted = new Set(aimedAt().filter((control) => doubted.has(control)));
});
