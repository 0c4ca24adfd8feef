// Score every document for a query: BM25 over any of its words.
import { readingsOf } from "./dictionary.js";
import { idTerm } from "./ids.js";
import { crc32, LEVELS } from "./index-files.js";
import { findFiles } from "./references.js";
import { isUnspaced, wordsOf } from "./words.js";

const MAX_WORDS = 32; // the last ones
const FRAMES_WEIGHT = 0.5; // the most that all before a traceback's last line can add, against that line
const HAS_EVERY_WORD = 1.5;
const MANUAL_WEIGHT = 0.7; // a long section has many words by chance
// A reader's sentence has these and terse records do not, so their rarity would mislead.
const FILLER = new Set(
  `a am an and any are as at be been but by can could did do does for from get gets got had has have how i if im in
  into is it its ive me my of on or our so some than that the their them then there these they this to was we were
  what when where which while who why will with would you your`.split(/\s+/),
);
const FILLER_WEIGHT = 0.15;
const QUOTED = /["“”„«»「」]([^"“”„«»「」]*)["“”„«»「」]/g;
const PASTED_ERROR = /\w(?:Error|Exception):|Traceback \(/;

export const titleTerm = (text) => `=${crc32(wordsOf(text).inOrder.join(" "))}`;

// Give the words of each quoted phrase. The quotes in a pasted error are Python's, and ask nothing.
export function phrasesOf(query) {
  if (PASTED_ERROR.test(query.replace(QUOTED, ""))) return [];
  return [...query.matchAll(QUOTED)].map(([, text]) => wordsOf(text).inOrder).filter((words) => words.length);
}

export function hasPhrases({ title, summary, texts, keywords }, phrases) {
  const fields = [title, summary, ...texts, ...keywords].map((text) => ` ${wordsOf(text).inOrder.join(" ")} `);
  return phrases.every((words) => fields.some((field) => field.includes(` ${words.join(" ")} `)));
}

// Mark the documents that may have every phrase. Hashes collide, so hasPhrases has the last word.
export async function mayHavePhrases(index, phrases) {
  const withWord = async (word) => {
    const [reading] = await readingsOf(index, word, false);
    return reading?.spellings.includes(word) ? index.numbers(reading.stem) : [];
  };
  const withPair = async (first, second) => {
    const code = crc32(`${first} ${second}`) % 2 ** 16;
    const postings = await index.postings(`~${Math.floor(code / LEVELS)}`);
    return postings.filter((posting) => posting % LEVELS === code % LEVELS).map((posting) => posting / LEVELS);
  };
  const kept = phrases.map((words) => words.slice(-MAX_WORDS));
  const pairs = kept.flatMap((words) => words.slice(1).map((word, i) => withPair(words[i], word)));
  const lists = await Promise.all([...kept.flat().map(withWord), ...pairs]);
  const counts = new Uint16Array(index.documents);
  for (const numbers of lists) for (const number of numbers) counts[number]++;
  return counts.map((count) => count === lists.length);
}

function queryWords(text) {
  const { inOrder, joined } = wordsOf(text);
  // One Chinese character says little, so it counts only where it has no neighbour.
  const single = inOrder.filter((word) => !isUnspaced(word) || !joined.some((pair) => pair.includes(word)));
  const last = wordsOf(/[\p{L}\p{N}\p{M}_]*$/u.exec(text.slice(-100))[0]);
  const unfinished = [last.inOrder.at(-1), last.joined.at(-1)];
  const words = [...new Set([...single, ...joined])].slice(-MAX_WORDS);
  return words.map((word) => ({ word, isUnfinished: unfinished.includes(word) }));
}

async function postingsOf(index, { word, isUnfinished }) {
  const readings = await readingsOf(index, word, isUnfinished);
  const loaded = readings.map(async (reading) => ({ ...reading, postings: await index.postings(reading.stem) }));
  if (/^\d{3,}$/.test(word)) {
    const asId = (postings) => ({ weight: 1, spellings: [], postings: postings.map((p) => p - (p % LEVELS) + LEVELS / 2) });
    loaded.push(index.postings(idTerm(word)).then(asId));
  }
  return (await Promise.all(loaded)).filter(({ postings }) => postings.length);
}

// `matched` gives, for each spelling that matched, the query's word and how much it tells.
export async function scoreWords(index, text) {
  const { files, rest } = await findFiles(index, text);
  const words = queryWords(rest);
  const found = await Promise.all(words.map((word) => postingsOf(index, word)));
  for (const { name, postings } of files) {
    words.push({ word: name });
    found.push([{ postings, weight: 1, spellings: wordsOf(name).inOrder.slice(0, -1) }]);
  }
  const isAllFiller = words.every(({ word }) => FILLER.has(word));
  const rarityAt = (count) => Math.log(1 + (index.documents - count + 0.5) / (count + 0.5));
  const [scores, covered, best] = [0, 0, 0].map(() => new Float32Array(index.documents));
  const matched = new Map();
  let whole = 0;
  for (const [position, readings] of found.entries()) {
    if (!readings.length) continue;
    const { word } = words[position];
    const isFiller = !isAllFiller && FILLER.has(word);
    // A rare completion must not outweigh the word itself.
    const rarity = rarityAt(readings[0].postings.length);
    for (const { postings, weight, spellings } of readings) {
      const worth = (isFiller ? FILLER_WEIGHT : 1) * weight * Math.min(rarity, rarityAt(postings.length));
      for (const spelling of spellings) if (!isFiller) matched.set(spelling, { word, worth });
      for (const posting of postings) {
        const number = Math.floor(posting / LEVELS);
        best[number] = Math.max(best[number], (worth * ((posting % LEVELS) + 0.5)) / LEVELS);
      }
    }
    const share = isFiller ? 0 : rarity * readings[0].weight;
    for (let number = 0; number < best.length; number++) {
      scores[number] += best[number];
      if (best[number]) covered[number] += share;
    }
    best.fill(0);
    whole += share;
  }
  // More of the words rank higher than one of them many times. Filler alone matches nothing.
  for (let number = 0; number < scores.length; number++) {
    const share = whole && covered[number] / whole;
    scores[number] *= (share > 0.99999 ? HAS_EVERY_WORD : Math.sqrt(share)) * (number < index.records ? 1 : MANUAL_WEIGHT);
  }
  return { scores, matched };
}

// Score by a traceback's last line. Its frames choose among the documents that match that about as well.
export async function scoreTraceback(index, { error, frames }) {
  // The first words of a long message are the ones that other runs have too.
  const opening = error.split(/\s+/, MAX_WORDS / 2).join(" ");
  const [last, earlier] = await Promise.all([opening, frames].map((text) => scoreWords(index, `${text} `)));
  const [bestLast, bestEarlier] = [last, earlier].map(({ scores }) => scores.reduce((a, b) => Math.max(a, b), 0));
  const weight = bestLast && bestEarlier ? (FRAMES_WEIGHT * bestLast) / bestEarlier : 1;
  earlier.scores.forEach((score, number) => (last.scores[number] += weight * score));
  return { scores: last.scores, matched: bestLast ? last.matched : earlier.matched };
}
