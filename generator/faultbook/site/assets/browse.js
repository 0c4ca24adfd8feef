// The box and the filters of a list, with their state in the URL.
import { followAddress, writeAddress } from "./address.js";
import { Choice, FILTER_NAMES, signOf } from "./choices.js";
import { debounced, element, Results } from "./results.js";
import { loadFilters, search } from "./search.js";
import { root } from "./site.js";

const SHOWN_FOR_WORDS = 10;
const SHOWN_FOR_FILTERS = 100;
const MOST_RESTORED = 2000;

// With instant navigation, Back loads no page, so it shows only in this event.
let isReturning = ["reload", "back_forward"].includes(performance.getEntriesByType("navigation")[0]?.type);
addEventListener("popstate", () => (isReturning = true));
addEventListener("click", () => (isReturning = false), true);

// The browser restores a scroll position before the results are there, and Material takes history.state.
function rememberPlace() {
  if (!document.querySelector("[data-fb-results] li")) return;
  try {
    sessionStorage.setItem(`faultbook:${location.href}`, scrollY);
  } catch {} // storage can be forbidden, or full
}
addEventListener("click", rememberPlace, true);
addEventListener("pagehide", rememberPlace);

function restorePlace() {
  try {
    scrollTo(0, Number(sessionStorage.getItem(`faultbook:${location.href}`) ?? scrollY));
  } catch {}
}

// Give a function that names the category which a category's page lists, if that is not its own.
function retitler(page) {
  const [heading, kicker, health] = ["h1", ".fb-kicker", ".fb-health"].map((selector) => page.querySelector(selector));
  const [ownHeading, ownTitle] = [heading.textContent, document.title];
  return (other) => {
    heading.textContent = other === undefined ? ownHeading : other || "Cases";
    document.title = ownTitle.replace(ownHeading, () => heading.textContent);
    kicker.hidden = other === "";
    if (health) health.hidden = other !== undefined;
  };
}

// Without words there is no best match, so the first order is then by date.
function offerOrders(select, hasWords, chosen) {
  const orders = { "": hasWords ? "Best match" : "Newest first", newest: "Newest first", oldest: "Oldest first" };
  const offered = Object.entries(orders).filter(([name]) => hasWords || name !== (chosen === "newest" ? "" : "newest"));
  select.replaceChildren(...offered.map(([name, label]) => new Option(label, name, false, name === chosen)));
}

// Say what the list of a release's bugs leaves out.
function doubtOf(affects, cells) {
  if (!affects.keys.length) return [`No release is named “${affects.value}”, so nothing is known of its bugs.`];
  return affects.keys.flatMap((release) => {
    const [unknown, absent] = ["?", "~"].map((sign) => cells.reduce((sum, cell) => sum + (signOf(cell, release) === sign) * cell.count, 0));
    return [
      unknown ? `For ${unknown.toLocaleString("en")} more, no run could tell. ` : "",
      absent ? `That it lacks ${absent.toLocaleString("en")} more is inferred. ` : "",
      element("a", { href: new URL(release.url, root) }, `Known bugs in ${release.repo} ${release.tag}`),
      ". ",
    ];
  });
}

export function startBrowse() {
  const form = document.querySelector("[data-fb-browse]");
  if (!form) return;
  const { kind = "case", group, category: ownCategory = "" } = form.dataset;
  const { q, sort } = form.elements;
  const choices = FILTER_NAMES.flatMap((name) => (form.elements[name] ? [new Choice(form.elements[name])] : []));
  const [category, affects] = ["category", "affects"].map((name) => choices.find(({ select }) => select.name === name));
  const results = new Results(document.querySelector("[data-fb-results]"));
  const [staticList, doubt] = ["[data-fb-static]", "[data-fb-doubt]"].map((selector) => document.querySelector(selector));
  const retitle = ownCategory ? retitler(form.closest(".fb-page")) : () => {};
  const page = location.pathname;
  let allCells;
  let written;

  function acceptedBy(some) {
    const testers = some.map((choice) => choice.tester());
    return (cell) => testers.every((accepts) => accepts(cell));
  }

  function showCounts(cells) {
    const listed = cells.filter((cell) => cell.kind === kind);
    const without = (choice) => listed.filter(acceptedBy(choices.filter((other) => other !== choice)));
    for (const choice of choices) choice.showCounts(without(choice));
    if (affects?.value) doubt.replaceChildren(...doubtOf(affects, without(affects)));
    if (doubt) doubt.hidden = !affects.value;
  }

  async function offerChoices() {
    if (allCells) return;
    const filters = await loadFilters();
    const cells = group ? (await search("", { limit: 0, list: { kind, group, accepts: () => true } })).cells : filters.cells;
    allCells = cells.filter((cell) => cell.kind === kind && cell.count);
    for (const choice of choices) choice.offer(allCells, filters);
    showCounts(allCells);
  }

  const isOwnCategory = () => (category.value ? category.keys[0] === category.keysFor(ownCategory)[0] : !ownCategory);

  function stateOf() {
    // A last space stays, since it tells that the last word is whole.
    const state = new URLSearchParams(q.value.trim() ? { q: q.value.trimStart() } : {});
    for (const choice of choices) {
      if (choice === category ? !isOwnCategory() : choice.value) state.set(choice.select.name, choice.value);
    }
    if (sort?.value) state.set("sort", sort.value);
    return state;
  }

  async function find(limit) {
    await offerChoices();
    retitle(isOwnCategory() ? undefined : category.value);
    const releases = affects?.keys ?? [];
    const answer = await search(q.value, { limit, sort: sort?.value, list: { kind, group, accepts: acceptedBy(choices) } });
    for (const hit of answer.hits) {
      const inferred = releases.find((release) => signOf(hit.cell, release) === "i");
      hit.remark = inferred && `inferred for ${inferred.tag}`;
    }
    return answer;
  }

  async function update(shown = 0) {
    if (!form.isConnected || location.pathname !== page) return; // the reader has moved on
    if (sort) offerOrders(sort, q.value.trim() !== "", sort.value);
    const state = (written = stateOf());
    const isFiltered = String(state) !== "";
    const step = state.has("q") ? SHOWN_FOR_WORDS : SHOWN_FOR_FILTERS;
    const limit = Math.max(step, shown);
    if (isFiltered && limit > step) state.set("shown", limit);
    writeAddress(state);
    staticList.hidden = isFiltered;
    if (!isFiltered) {
      results.clear("");
      retitle();
      return allCells ? showCounts(allCells) : offerChoices().catch(console.warn); // the static list stands
    }
    const answer = await results.run(() => find(limit), {
      noun: ({ hits }) => (hits.every((hit) => hit.kind === kind) ? kind : "result"),
      more: () => update(limit + step),
    });
    if (answer) showCounts(answer.cells);
  }

  form.oninput = debounced(update);
  form.onsubmit = (event) => event.preventDefault();
  followAddress(form, () => written, (given) => {
    q.value = given.get("q") ?? "";
    for (const choice of choices) choice.value = given.get(choice.select.name) ?? (choice === category ? ownCategory : "");
    if (sort) offerOrders(sort, true, given.get("sort"));
    update(Math.min(parseInt(given.get("shown")) || 0, MOST_RESTORED)).then(() => isReturning && String(written) && restorePlace());
  });
}
