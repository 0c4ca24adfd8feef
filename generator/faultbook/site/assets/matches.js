// Where a bundle lacks a word, Pagefind falls back on the longest start of it that the bundle has,
// so "network" finds every "net". This tells such a match from one by prefix or by stem.

export const bundleOf = (result) => /-x-(\w+?)_/.exec(result.id)?.[1] ?? "manual";

export const splitCamelCase = (text) => text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2");

function wordsOf(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "");
  const joined = plain.split(/\s+/).map((word) => word.replace(/[^\p{L}\p{N}]/gu, ""));
  const parts = splitCamelCase(plain).split(/[^\p{L}\p{N}]+/u);
  return { joined: joined.filter(Boolean), parts };
}

function matchedWords({ content, locations, meta }) {
  const all = content.split(/\s+/);
  const matched = [...locations.map((at) => all[at] ?? ""), meta.title, meta.category, meta.names];
  return Object.values(wordsOf(matched.join(" "))).flat().map((word) => word.toLowerCase());
}

// The bundles in which every word of the query really matched.
export async function matchingBundles(engine, query, results) {
  const best = new Map(results.toReversed().map((result) => [bundleOf(result), result]));
  const looks = [...best].map(async ([bundle, result]) => [bundle, matchedWords(await result.data())]);
  const bundles = new Map(await Promise.all(looks));
  // Scripts that are written without spaces are cut into words by Pagefind alone.
  const terms = wordsOf(query.toLowerCase()).joined.filter((term) => /^[\0-\u052f]+$/.test(term));
  for (const term of terms) {
    const doubtful = [...bundles.keys()].filter((name) => !bundles.get(name).some((word) => word.startsWith(term)));
    // In quotes, a word matches by its stem and in no other way.
    const byStem = doubtful.length ? (await engine.search(`"${term}"`)).results : [];
    const cleared = new Set(byStem.map(bundleOf));
    for (const name of doubtful) if (!cleared.has(name)) bundles.delete(name);
  }
  return bundles;
}
