// Choose what a result shows of its text, and mark the words that matched.
import { isUnspaced, UNSPACED, wordsOf } from "./words.js";

const LENGTH = 200;
const LEAD = 50; // characters before the first match
const TOKEN = new RegExp(`([${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}_])+(?:\\+\\+|#)?)`, "u");

// Cut a text into pieces, each with its place and with how much its match tells, if it matched.
function piecesOf(text, matched) {
  const texts = text.replaceAll("`", "").split(TOKEN).filter(Boolean);
  let end = 0;
  return texts.map((piece, i) => {
    const { inOrder, joined } = wordsOf(piece);
    if (isUnspaced(piece)) joined.push(texts[i - 1] + piece, piece + texts[i + 1]);
    if (texts[i - 1] === "-") joined.push((texts[i - 2] + piece).toLowerCase());
    if (texts[i + 1] === "-") joined.push((piece + texts[i + 2]).toLowerCase());
    const match = matched.get([...joined, ...inOrder].find((each) => matched.has(each)));
    return { text: piece, start: (end += piece.length) - piece.length, worth: 0, ...match };
  });
}

const worthOf = (pieces) => [...new Map(pieces.map((p) => [p.word, p.worth])).values()].reduce((a, b) => a + b, 0);

const mostWorth = (matched) => Math.max(0, ...[...matched.values()].map(({ worth }) => worth));

function marked(pieces, matched) {
  const least = mostWorth(matched) / 4;
  return pieces.map(({ text, worth }) => ({ text, isMarked: worth > least }));
}

// Give the title in stretches of words and of code, in turn, each a list of {text, isMarked}.
export const headingOf = ({ title }, matched) =>
  title.split(/`([^`]+)`/).map((text) => marked(piecesOf(text, matched), matched));

function bestStretch(pieces) {
  const starts = [0, ...pieces.filter((piece) => piece.worth).slice(0, 50).map((piece) => piece.start - LEAD)];
  const stretches = starts.map((from) => pieces.filter(({ start }) => start >= from && start < Math.max(from, 0) + LENGTH));
  const best = stretches.reduce((a, b) => (worthOf(b) > worthOf(a) ? b : a));
  const gap = (isCut) => (isCut ? [{ text: "…", worth: 0 }] : []);
  return [...gap(best[0] !== pieces[0]), ...best, ...gap(best.at(-1) !== pieces.at(-1))];
}

// Give the summary, unless another text shows much better why the result was found.
// `matched` has the spellings that matched. The result is a list of {text, isMarked}.
export function excerptOf({ title, summary, texts }, matched) {
  if (summary && !matched.size) return [{ text: summary.replaceAll("`", "") }];
  const inTitle = new Set(piecesOf(title, matched).map((piece) => piece.word));
  const news = (pieces) => worthOf(pieces.filter(({ word }) => !inTitle.has(word)));
  const stretches = texts.filter(Boolean).map((text) => bestStretch(piecesOf(text, matched)));
  let shown = summary ? piecesOf(summary, matched) : (stretches[0] ?? []);
  const enough = news(shown) + mostWorth(matched) / 2;
  for (const stretch of stretches) if (news(stretch) > Math.max(enough, news(shown))) shown = stretch;
  return marked(shown, matched);
}
