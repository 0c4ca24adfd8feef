// One search over ids and words.
//
// Pagefind's one filter is the "cell" of a document: its kind, status, number of variants and
// category. Counts by cell give exact counts of cases for any choice of status and category.
import { lookUp } from "./lookup.js";
import { recordUrl, root, searchFile, searchRoot } from "./site.js";

let starting;

function pagefind() {
  starting ??= (async () => {
    const { bundles, language } = await searchFile("index.json");
    const [own, ...others] = bundles.map((name) => new URL(`${name}/`, searchRoot));
    const engine = await import(new URL("pagefind.js", own));
    await engine.options({ excerptLength: 24, language });
    await engine.init();
    await Promise.all(others.map((url) => engine.mergeIndex(url.pathname, { excerptLength: 24 })));
    return { engine, cells: (await engine.filters()).cell ?? {} };
  })();
  starting.catch(() => (starting = undefined));
  return starting;
}

function cellOf(name, documents = 1) {
  const [kind, status, size, category] = name.split(" ");
  return { name, kind, status, category, records: size * documents };
}

const cellsOf = (counts) => Object.entries(counts ?? {}).map(([name, n]) => cellOf(name, n));

async function hitOf(result) {
  const { meta, filters, excerpt } = await result.data();
  if (!meta.ids) return { title: meta.title, url: new URL(`.${meta.link}`, root).href, excerpt, variants: [] };
  const { kind, status } = cellOf(filters.cell[0]);
  const [id, ...others] = meta.ids.split(" ");
  const variants = others.map((other) => ({ id: other, url: recordUrl(kind, other) }));
  const { title, category } = meta;
  return { id, kind, title, status, category, excerpt, variants, url: recordUrl(kind, id) };
}

// `accepts` narrows the search to some cells. `onIds` gets the matches by id, which come sooner.
// Each of the `results` is a function that loads a hit; `cells` count the matches before narrowing.
export async function search(query, { accepts, onIds } = {}) {
  const { hits, isId, mayBeId } = await lookUp(query);
  const found = { exact: hits, results: [], cells: [], isAbsentId: !hits.length && Boolean(isId) };
  if (isId) return found;
  if (hits.length) onIds?.(found);
  const { engine, cells } = await pagefind();
  const wanted = accepts && cellsOf(cells).filter(accepts).map((cell) => cell.name);
  const filters = wanted ? { cell: { any: wanted.length ? wanted : ["none"] } } : {};
  const answer = await engine.search(query.trim() || null, { filters });
  found.results = answer.results.map((result) => () => hitOf(result));
  found.cells = cellsOf(query.trim() ? answer.totalFilters.cell : cells);
  found.isAbsentId = !hits.length && Boolean(mayBeId) && (!found.results.length || /^\W*\d/.test(query));
  return found;
}
