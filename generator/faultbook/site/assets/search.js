// Answer a query from the index. It knows nothing of the page.
import { excerptOf, headingOf } from "./excerpts.js";
import { idTerm } from "./ids.js";
import { withIndex } from "./index-files.js";
import { findNamed } from "./naming.js";
import { hasPhrases, mayHavePhrases, phrasesOf, scoreTraceback, scoreWords, titleTerm } from "./ranking.js";
import { splitTraceback } from "./tracebacks.js";

// Above any score that words can give.
const [NAMED, EXACT_TITLE, WHOLLY_NAMED] = [1e4, 2e4, 4e4];
const NAMED_NEARER = 500; // for each level
const MAX_VARIANTS = 4;
const MAX_QUERY = 2000;
// Reading a document for its phrase costs a file, so an archive's are read only as they are shown.
const FEW_DOCUMENTS = 1000;
const FEW_CANDIDATES = 30;
const READ_PER_HIT = 10;

// Fetch what every search needs, while the reader is still typing.
export const prepare = () => withIndex(() => {}).catch(() => {});

// Give the cells, each a sort of record with its count, and the statuses, states and releases in order.
export const loadFilters = () => withIndex(filtersOf);

async function filtersOf(index) {
  const { header } = await index.file("filters");
  const cells = header.cells.map(([kind, status, name, category, count, today, repo, signs]) => ({ kind, status, name, category, count, today, repo, signs }));
  return { ...header, cells };
}

async function scoreAll(index, query) {
  const isTraceback = Boolean(splitTraceback(query));
  const phrases = isTraceback ? [] : phrasesOf(query);
  const [ids, titled, possible] = await Promise.all([
    findNamed(index, query, isTraceback),
    index.numbers(titleTerm(query)),
    phrases.length && mayHavePhrases(index, phrases),
  ]);
  const traceback = isTraceback && splitTraceback(ids.rest);
  const { scores, matched } = await (traceback ? scoreTraceback(index, traceback) : scoreWords(index, ids.rest));
  for (const number of titled) scores[number] += EXACT_TITLE;
  if (possible) possible.forEach((isPossible, number) => (scores[number] = isPossible && scores[number] + 0.001));
  for (const [number, { level }] of ids.named) scores[number] += (ids.isWhole ? WHOLLY_NAMED : NAMED) + level * NAMED_NEARER;
  return { scores, matched, phrases, ids };
}

// Put the cases that have a date first, by that date. The others keep their order.
function byDate({ newest }, numbers, sort) {
  if (!newest.length) return numbers;
  const [listed, dated] = [new Set(numbers), new Set(newest)];
  const first = [...newest].filter((number) => listed.has(number));
  return (sort === "oldest" ? first.reverse() : first).concat(numbers.filter((number) => !dated.has(number)));
}

// List the documents that scored, best first, and then in the order of the lists.
function inRankOrder(index, scores) {
  const count = scores.length;
  const keys = new Float64Array(count);
  let found = 0;
  for (let number = 0; number < count; number++) {
    if (scores[number]) keys[found++] = -Math.ceil(scores[number] * 1e4) * count + number;
  }
  const ranked = Array.from(keys.subarray(0, found).sort(), (key) => key - Math.floor(key / count) * count);
  return index.newest.length ? byDate(index, ranked).sort((a, b) => scores[b] - scores[a]) : ranked;
}

// Gather the first `limit` families, each with its best match first. A named record stands alone.
function firstFamilies(index, ranked, named, limit) {
  const [shown, byFamily] = [[], new Map()];
  let hasMore = false;
  for (const number of ranked) {
    const family = index.families[number];
    if (byFamily.has(family) && !named.has(number)) byFamily.get(family).push(number);
    else if (shown.length === limit) hasMore = true;
    else byFamily.set(family, shown[shown.push([number]) - 1]);
  }
  return { shown, hasMore };
}

// Drop the documents that only seemed to have the phrases. `unread` has those that may still.
async function confirm(index, ranked, { phrases, ids }, limit) {
  const readsAll = index.documents <= FEW_DOCUMENTS || ranked.length <= FEW_CANDIDATES;
  const [confirmed, unread] = [[], [...ranked]];
  let missing = limit;
  while (unread.length && missing > 0 && ranked.length - unread.length < limit * READ_PER_HIT) {
    const batch = unread.splice(0, readsAll ? unread.length : Math.max(missing, 5));
    const documents = await Promise.all(batch.map((number) => index.document(number)));
    confirmed.push(...batch.filter((number, i) => ids.named.has(number) || hasPhrases(documents[i], phrases)));
    missing = limit - new Set(confirmed.map((number) => index.families[number])).size;
  }
  return { confirmed, unread };
}

// Keep the matches within a list's filters, and count them by cell before those filters.
async function narrow(index, ranked, named, { kind, group, accepts }) {
  const [{ cells }, { numbers: cellOf }, members] = await Promise.all([
    filtersOf(index),
    index.file("facets"),
    group && index.numbers(`@${group}`).then((numbers) => new Set(numbers)),
  ]);
  const isAccepted = cells.map(accepts);
  const isListed = (number) =>
    number < index.records && (cells[cellOf[number]].kind === kind || named.has(number)) && (!group || members.has(number));
  const listed = ranked.filter(isListed);
  const countCells = (dropped) => {
    for (const cell of cells) cell.count = 0;
    for (const number of listed) if (!dropped.has(number)) cells[cellOf[number]].count++;
    return cells;
  };
  return { kept: listed.filter((number) => isAccepted[cellOf[number]]), countCells, cellAt: (number) => cells[cellOf[number]] };
}

async function hitOf(index, [lead, ...others], scored, narrowed) {
  const matched = scored?.matched ?? new Map();
  const shown = lead < index.records ? others.slice(0, MAX_VARIANTS).sort((a, b) => a - b) : [];
  const [document, ...variants] = await Promise.all([lead, ...shown].map((number) => index.document(number)));
  const moreVariants = shown.length && others.length - shown.length;
  const reason = scored?.ids.named.get(lead)?.reason;
  // With no word to show, a row is as the static list has it.
  const excerpt = reason ? [{ text: reason }] : document.row && !matched.size ? [] : excerptOf(document, matched);
  return { ...document, excerpt, heading: headingOf(document, matched), variants, moreVariants, cell: narrowed?.cellAt(lead) };
}

// Of records whose ids are alike, put first the one that was typed, then any whose id is not an alias.
function putTypedFirst(hits, shown, named) {
  const places = shown.flatMap(([lead], place) => (named.has(lead) ? [place] : []));
  const distance = (place) => {
    const [id, { typed = "" }] = [hits[place].id ?? "", named.get(shown[place][0])];
    return (id.toLowerCase() !== typed.toLowerCase()) + (idTerm(id) !== idTerm(typed));
  };
  const sorted = places.toSorted((a, b) => distance(a) - distance(b)).map((place) => hits[place]);
  places.forEach((place, i) => (hits[place] = sorted[i]));
}

// Find the first `limit` hits. With no words, every record matches, in the order of the lists.
// `sort` may be "newest" or "oldest".
// A `list` keeps to a `kind` of record, a `group`'s slug, and the cells that `accepts` is true of.
// `total` counts records and pages of the manual. It is only an upper bound unless `isExact`.
export function search(query, { limit = 10, list, sort } = {}) {
  query = query.slice(-MAX_QUERY);
  return withIndex(async (index) => {
    if (list) index.file("facets").catch(() => {}); // start early; narrow() meets any error
    const scored = query.trim() ? await scoreAll(index, query) : null;
    const named = scored?.ids.named ?? new Map();
    let ranked = scored ? inRankOrder(index, scored.scores) : Array.from({ length: index.records }, (_, number) => number);
    const narrowed = list && (await narrow(index, ranked, named, list));
    if (narrowed) ranked = narrowed.kept;
    if (sort || !scored) ranked = byDate(index, ranked, sort);
    const { confirmed, unread } = scored?.phrases.length ? await confirm(index, ranked, scored, limit) : { confirmed: ranked, unread: [] };
    const { shown, hasMore } = scored
      ? firstFamilies(index, confirmed, named, limit)
      : { shown: ranked.slice(0, limit).map((number) => [number]), hasMore: ranked.length > limit };
    const hits = await Promise.all(shown.map((family) => hitOf(index, family, scored, narrowed)));
    if (!sort) putTypedFirst(hits, shown, named);

    const matches = confirmed.concat(unread);
    const sections = matches.filter((number) => number >= index.records);
    const kept = matches.length < ranked.length && new Set(matches);
    return {
      hits,
      total: matches.length - sections.length + new Set(sections.map((number) => index.families[number])).size,
      isExact: !unread.length,
      hasMore: hasMore || unread.length > 0,
      absentId: scored?.ids.absent,
      cells: narrowed?.countCells(new Set(kept ? ranked.filter((number) => !kept.has(number)) : [])),
    };
  });
}
