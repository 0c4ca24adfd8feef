// The search box in the header, for cases and the manual alike.
import { debounced, Results, verdict } from "./results.js";
import { search } from "./search.js";

export function startHeaderSearch() {
  const box = document.querySelector("[data-fb-search]");
  if (!box) return;
  const input = box.querySelector("input");
  const toggle = document.getElementById("__search");
  const results = new Results(box);
  const invitation = results.status.textContent;

  function open(isOpen) {
    if (toggle.checked !== isOpen) toggle.click();
  }

  async function update() {
    const query = input.value;
    if (!query.trim()) return results.clear(invitation);
    await results.run(async (show) => {
      const showAll = (found) =>
        show(found, verdict(query, found, found.exact.length + found.results.length, "result"));
      await showAll(await search(query, { onIds: showAll }));
    });
  }

  const updateSoon = debounced(update);
  input.addEventListener("focus", () => open(true));
  input.addEventListener("input", () => {
    open(true);
    updateSoon();
  });
  toggle.addEventListener("change", () => toggle.checked && input.focus());
  input.form.addEventListener("reset", () => {
    results.clear(invitation);
    input.focus();
  });
  input.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await update();
    results.list.querySelector("a")?.click();
  });
  results.list.addEventListener("click", (event) => event.target.closest("a") && open(false));
  box.addEventListener("focusout", ({ relatedTarget }) => {
    if (relatedTarget && relatedTarget !== toggle && !box.contains(relatedTarget)) open(false);
  });
  box.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      const stops = [input, ...box.querySelectorAll("li > a, .fb-actions button:not([hidden])")];
      stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
    } else if (event.key === "Escape") {
      open(false);
      event.target.blur();
    }
  });
  addEventListener("keydown", (event) => {
    const isTyping = event.target.closest?.("input, textarea, select, [contenteditable]");
    if (["/", "s", "f"].includes(event.key) && !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      open(true);
      input.select();
    }
  });
}
