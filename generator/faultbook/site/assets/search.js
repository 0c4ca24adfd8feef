// One search over ids and words.
//
// Pagefind's one filter is the "cell" of a document: its bundle, status, number of variants and
// category. Counts by cell give exact counts of cases for any choice of status and category.
import { lookUp } from "./lookup.js";
import { isRealMatch } from "./matches.js";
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
  const [bundle, status, size, category] = name.split(" ");
  const kind = bundle.startsWith("c") ? "case" : "submission";
  return { name, bundle, kind, status, category, records: size * documents };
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

const bundleOf = (result) => /-x-(\w+?)_/.exec(result.id)?.[1] ?? "manual";

// The bundles in which the query really matched, by a look at each one's best result.
async function matchingBundles(query, results) {
  const best = new Map(results.toReversed().map((result) => [bundleOf(result), result]));
  const verdicts = [...best].map(async ([bundle, result]) => isRealMatch(query, await result.data()) && bundle);
  return new Set(await Promise.all(verdicts));
}

// `narrow` accepts only some cells. `onIds` gets the matches by id, which come sooner.
// Each of the `results` is a function that loads a hit; `cells` count the matches before narrowing.
export async function search(query, { casesOnly, narrow, onIds } = {}) {
  const { hits, isId, mayBeId } = await lookUp(query);
  const found = { exact: hits, results: [], cells: [], isAbsentId: !hits.length && Boolean(isId) };
  if (isId) return found;
  if (hits.length) onIds?.(found);
  const { engine, cells } = await pagefind();
  const words = query.trim() || null;
  let results = [];
  let matches = () => true;
  found.cells = cellsOf(cells);
  if (words) {
    const answer = await engine.search(words);
    const bundles = await matchingBundles(words, answer.results);
    matches = (bundle) => bundles.has(bundle) && (!casesOnly || bundle.startsWith("c"));
    results = answer.results;
    found.cells = cellsOf(answer.filters.cell).filter((cell) => matches(cell.bundle));
  }
  if (narrow) {
    const any = found.cells.filter((cell) => cell.records && narrow(cell)).map((cell) => cell.name);
    results = any.length ? (await engine.search(words, { filters: { cell: { any } } })).results : [];
  }
  found.results = results.filter((result) => matches(bundleOf(result))).map((result) => () => hitOf(result));
  found.isAbsentId = !hits.length && Boolean(mayBeId) && (!found.results.length || /^\W*\d/.test(query));
  return found;
}
