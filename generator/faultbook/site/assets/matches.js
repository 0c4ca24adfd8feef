// Where a bundle lacks a word, Pagefind falls back on the longest start of it that the bundle has,
// so "xylophone" finds every "x". This tells such a match from one by stem or by prefix.

function wordsOf(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "");
  const joined = plain.split(/\s+/).map((word) => word.replace(/[^\p{L}\p{N}]/gu, ""));
  const parts = plain.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").split(/[^\p{L}\p{N}]+/u);
  return { joined: joined.filter(Boolean), parts };
}

function isFormOf(term, word) {
  let shared = 0;
  while (shared < term.length && term[shared] === word[shared]) shared++;
  if (shared === term.length) return true;
  if (/\d/.test(term)) return false;
  // An ending is short ("run", "running"), or follows a long stem ("normal", "normalisation").
  const isShortWord = term.length <= 5 && shared >= 2 && word.length > shared; // "try", "tried"
  return isShortWord || shared >= Math.max(3, Math.min(5, term.length - 4));
}

export function isRealMatch(query, { content, locations, meta }) {
  const all = content.split(/\s+/);
  const matched = [...locations.map((at) => all[at] ?? ""), meta.title, meta.category, meta.ids];
  const words = Object.values(wordsOf(matched.join(" "))).flat().map((word) => word.toLowerCase());
  // Scripts that are written without spaces are cut into words by Pagefind alone.
  const terms = wordsOf(query.toLowerCase()).joined.filter((term) => /^[\0-\u052f]+$/.test(term));
  return terms.every((term) => words.some((word) => isFormOf(term, word)));
}
