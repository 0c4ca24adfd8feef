// The list of cases, searched as you type, with its state in the URL.
import { debounced, Results, verdict } from "./results.js";
import { search } from "./search.js";

const FIELDS = ["q", "category", "status"];

const total = (cells) => cells.reduce((sum, cell) => sum + cell.records, 0);

// A URL may name a choice in another case, or one that no case has.
function choose(select, value) {
  let option = [...select.options].find((o) => o.value.toLowerCase() === value.toLowerCase());
  option ??= [...select.options].find((o) => o.dataset.key === value);
  if (!option) {
    select.add((option = new Option(`${value} (0)`, value)));
    option.dataset.key = "?";
  }
  option.selected = true;
}

function showCounts(select, cells) {
  const counts = new Map();
  for (const cell of cells ?? []) {
    counts.set(cell[select.name], (counts.get(cell[select.name]) ?? 0) + cell.records);
  }
  for (const option of [...select.options].slice(1)) {
    option.dataset.label ??= option.text;
    option.text = cells ? `${option.value} (${counts.get(option.dataset.key) ?? 0})` : option.dataset.label;
  }
}

export function startBrowse() {
  const form = document.querySelector("[data-fb-browse]");
  if (!form) return;
  const { q, category, status } = form.elements;
  const results = new Results(document.querySelector("[data-fb-results]"));
  const staticList = document.querySelector("[data-fb-static]");
  const allows = (select, cell) => !select.value || select.selectedOptions[0].dataset.key === cell[select.name];
  const isCase = (cell) => cell.kind === "case";
  const accepts = (cell) => isCase(cell) && allows(category, cell) && allows(status, cell);

  function cellOfHit(hit) {
    const name = hit.category?.toLowerCase();
    const option = [...category.options].find((o) => o.value.toLowerCase() === name);
    return { kind: hit.kind, status: hit.status, category: option?.dataset.key, records: 1 };
  }

  async function update() {
    const state = FIELDS.map((name) => [name, form.elements[name].value.trim()]).filter(([, v]) => v);
    const url = new URL(location);
    url.search = new URLSearchParams(state);
    history.replaceState(history.state, "", url);
    staticList.hidden = state.length > 0;
    if (!state.length) {
      for (const select of [category, status]) showCounts(select, null);
      return results.clear("");
    }
    const query = q.value;
    const narrow = category.value || status.value ? accepts : null;
    await results.run(async (show, isCurrent) => {
      const showAll = (found) => {
        if (!isCurrent()) return;
        const exact = found.exact.filter((hit) => !narrow || accepts(cellOfHit(hit)));
        const uncounted = found.exact.filter((hit) => !hit.isInCells).map(cellOfHit);
        const cells = [...found.cells, ...uncounted].filter(isCase);
        showCounts(category, cells.filter((cell) => allows(status, cell)));
        showCounts(status, cells.filter((cell) => allows(category, cell)));
        const submissions = exact.filter((hit) => !isCase(hit)).length;
        const matches = total(cells.filter(accepts)) + submissions;
        return show({ ...found, exact }, verdict(query, found, matches, submissions ? "result" : "case"));
      };
      await showAll(await search(query, { casesOnly: true, narrow, onIds: showAll }));
    });
  }

  const given = new URLSearchParams(location.search);
  q.value = given.get("q") ?? "";
  choose(category, given.get("category") ?? "");
  choose(status, given.get("status") ?? "");
  form.oninput = debounced(update);
  form.onsubmit = (event) => event.preventDefault();
  if (FIELDS.some((name) => given.get(name))) update();
}
