// One search over ids and words.
//
// Pagefind's one filter is the "cell" of a document: its bundle, status, number of variants and
// category. Counts by cell give exact counts of cases for any choice of status and category.
import { lookUp } from "./lookup.js";
import { bundleOf, matchingBundles, splitCamelCase } from "./matches.js";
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

// Of a family, the variant whose own words matched. Those that all share count as the first's.
function leadOf({ anchors, locations }) {
  const start = locations.length ? Math.min(...locations) : 0;
  const index = anchors.findLastIndex((anchor) => anchor.location <= start);
  return isVariant(anchors[index]) ? index : 0;
}

// See search-stub.html.
const isVariant = (anchor) => anchor?.id.includes(":");

function variantOf(anchor, kind) {
  const [id, title] = anchor.id.split(":");
  return { id, title: decodeURIComponent(title), url: recordUrl(kind, id) };
}

async function hitOf(result) {
  const data = await result.data();
  const { meta, filters, excerpt } = data;
  if (meta.link) return { title: meta.title, url: new URL(`.${meta.link}`, root).href, excerpt, variants: [] };
  const { kind, status } = cellOf(filters.cell[0]);
  const variants = data.anchors.filter(isVariant).map((anchor) => variantOf(anchor, kind));
  const [lead] = variants.splice(leadOf(data), 1);
  return { ...lead, kind, status, category: meta.category, excerpt, variants };
}

// A hit by id can also be among the first hits by word.
async function dropRepeats(found) {
  const first = await Promise.all(found.results.slice(0, 10).map((load) => load()));
  const urls = first.flatMap((hit) => [hit, ...hit.variants]).map((hit) => hit.url);
  for (const hit of found.exact) hit.isInCells = urls.includes(hit.url);
  found.results = found.results.filter((_, i) => !found.exact.some((hit) => hit.url === first[i]?.url));
}

// Trackers write an id and then a title: "PAY-12: Refunds are added".
async function readQuery(query) {
  const whole = await lookUp(query);
  const [, id, rest] = /^\W*([a-z][\w.-]*\d)\W*\s(.*\S)/i.exec(query) ?? [];
  const { hits } = id && !whole.hits.length ? await lookUp(id) : { hits: [] };
  return hits.length ? { hits, text: rest } : { ...whole, text: query };
}

// `narrow` accepts only some cells. `onIds` gets the matches by id, which come sooner.
// Each of the `results` is a function that loads a hit; `cells` count the matches before narrowing.
export async function search(query, { casesOnly, narrow, onIds } = {}) {
  const { hits, isId, mayBeId, text } = await readQuery(query);
  const found = { exact: hits, results: [], cells: [], isAbsentId: !hits.length && Boolean(isId) };
  // "retry 429" may be words, though RETRY-1 is an id.
  if (isId && (hits.length || !/\s/.test(query.trim()))) return found;
  if (hits.length) onIds?.(found);
  const { engine, cells } = await pagefind();
  const words = text.trim() || null;
  let results = [];
  let matches = () => true;
  found.cells = cellsOf(cells);
  if (words) {
    const answer = await engine.search(words);
    const bundles = await matchingBundles(engine, words, answer.results);
    // `firstNegative` should also find `first_negative`.
    const parts = splitCamelCase(words).replaceAll("_", " ").trim();
    if (!bundles.size && !hits.length && parts && parts !== words) return search(parts, { casesOnly, narrow });
    matches = (bundle) => bundles.has(bundle) && (!casesOnly || bundle.startsWith("c"));
    results = answer.results;
    found.cells = cellsOf(answer.filters.cell).filter((cell) => matches(cell.bundle));
  }
  if (narrow) {
    const any = found.cells.filter((cell) => cell.records && narrow(cell)).map((cell) => cell.name);
    results = any.length ? (await engine.search(words, { filters: { cell: { any } } })).results : [];
  }
  found.results = results.filter((result) => matches(bundleOf(result))).map((result) => () => hitOf(result));
  found.isAbsentId ||= !hits.length && Boolean(mayBeId) && (!found.results.length || /^\W*\d/.test(query));
  if (hits.length) await dropRepeats(found);
  return found;
}
