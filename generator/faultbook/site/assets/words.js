// Cut text into words, exactly as site/search/words.py does.

const MAX_WORD = 40;
export const UNSPACED = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\u{20000}-\u{3134f}";
const LETTER = "[\\p{L}\\p{N}_]";
const WORD = new RegExp(
  `([${UNSPACED}]+)|((?:(?![${UNSPACED}])${LETTER})+)(\\+\\+|(?<=(?<!${LETTER})[A-Za-z])#)?`,
  "gu",
);
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`, "u");
const PART_BREAK = /_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;
const HYPHENATED = /(?<![A-Za-z0-9])([A-Za-z]+)[-\u2010](?=([A-Za-z]+)(?![A-Za-z0-9]))/g;
const APOSTROPHE = /(?<=[A-Za-z])['\u2019](?=(?:s|t|d|m|re|ve|ll)(?![A-Za-z]))/g;
const ACCENTS = /(?<=[A-Za-z\u00c6-\u03ff])[\u0300-\u036f]+/g;
const PLAIN_LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i", ς: "σ" };

const clip = (word) => (word.length > MAX_WORD ? [...word].slice(0, MAX_WORD).join("") : word);
const fold = (word) => clip(word.toLowerCase().replace(/[ßæœøłđıς]/g, (letter) => PLAIN_LETTERS[letter]));

export const isUnspaced = (word) => IS_UNSPACED.test(word);
export const isSpelt = (word) => !/^[0-9]/.test(word) && !isUnspaced(word);

// `inOrder` has an identifier as its parts, and unspaced text as its characters.
// `joined` has each whole identifier, and each two such characters or hyphened words.
export function wordsOf(text) {
  const plain = text.normalize("NFKD").replace(ACCENTS, "").normalize("NFC").replace(APOSTROPHE, "");
  const inOrder = [];
  const joined = [];
  for (const piece of plain.split(/\s+/)) {
    for (const [, unspaced, name, sign = ""] of piece.matchAll(WORD)) {
      const parts = unspaced ? [...unspaced] : (name + sign).split(PART_BREAK).filter(Boolean).map(fold);
      inOrder.push(...parts);
      if (unspaced) joined.push(...parts.slice(1).map((character, i) => parts[i] + character));
      else if (parts.length > 1) joined.push(clip(parts.join("")));
    }
    for (const [, first, second] of piece.matchAll(HYPHENATED)) joined.push(fold(first + second));
  }
  return { inOrder, joined };
}

// Tell whether one slip of the fingers, or none, turns one text into the other.
export function isOneTypoApart(a, b) {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  const agree = (fromA, fromB) => a.slice(at + fromA) === b.slice(at + fromB);
  const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at] && agree(2, 2);
  return agree(1, 1) || agree(1, 0) || agree(0, 1) || isSwap;
}
