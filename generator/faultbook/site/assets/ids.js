// Find the ids and tickets in a query, however they are typed. site/search/terms.py makes the same terms.
import { LEVELS } from "./index-files.js";

const MAX_NAMES = 12; // looked up for one query
export const CUE = /(?<![\w-])(?:see|case|id|issue|bug|ticket|pr|commit|number|no)(?![\w-])/gi;
const PAGE_URL = /\S*\b(?:cases|submissions)\/([\w.-]*\w)\S*/gi;
const NAME = /[a-z\d]+(?:[._-]+[a-z\d]+)+|[a-z]+\d+/gi;
const CUED_NUMBER = /(?:#|\b(?:see|case|id|issue|bug|ticket|pr|pull request|gh)\b\W*)(\d+)(?![\w-]|\.\d)/gi;
// "PAY 12" and "pay 58146" are ids among other words, but "page 2" is not.
const SPACED_NAME = /\b(?:[A-Z]{2,} \d+|[A-Za-z]+ \d{3,})\b/g;

export const idParts = (name) => [...name.toLowerCase().matchAll(/[a-z]+|0*(\d+)/g)].map((part) => part[1] ?? part[0]);
export const idTerm = (name) => `#${idParts(name).join("-")}`;
const prefixTerm = (name) => `#${idParts(name).slice(0, -1).join("-")}-`;

// `named` has the numbers of the records that the query names, each with the name as it was `typed`
// and a `level`, which is 0 for its id and more for its ticket. In a traceback, no mere number is one.
// `absent` is a name that can only be an id, though no record has it. `rest` is left to search for.
export async function findIds(index, query, isTraceback) {
  let rest = query.normalize("NFKC").replace(/(?<=\w)[\u2010-\u2015\u2212](?=\w)/g, "-");
  const named = new Map();
  const lookUp = async (name) => {
    const postings = await index.postings(idTerm(name));
    for (const posting of postings) named.set(Math.floor(posting / LEVELS), { typed: name.trim(), level: posting % LEVELS });
    return postings.length > 0;
  };

  const bare = rest.replace(CUE, "").trim();
  if (/^[ -~]{1,100}$/.test(rest) && !rest.includes('"')) {
    const isWhole = (await lookUp(rest)) || (/\d/.test(bare) && (await lookUp(bare)));
    // An id that is a plain word or number may be in the text of other records too.
    if (isWhole) return { named, isWhole, rest: /[a-z]\W*\d+\W*$/i.test(rest) ? "" : rest };
  }

  let absent = /^#?\d+$/.test(bare) ? bare : undefined;
  for (const pattern of [PAGE_URL, NAME, ...(isTraceback ? [] : [SPACED_NAME, CUED_NUMBER])]) {
    const taken = [];
    const matches = [...rest.matchAll(pattern)].slice(0, MAX_NAMES);
    await Promise.all(matches.map(async ([text, name = text]) => {
      if (await lookUp(name)) return taken.push(text);
      const isLikeOurs = pattern === NAME && /\d$/.test(name) && (await index.numbers(prefixTerm(name))).length;
      if (!isLikeOurs && pattern !== PAGE_URL) return;
      absent = name;
      taken.push(text);
    }));
    // The other words of an address that names a record say nothing.
    rest = rest.replace(/\S+\/\S+/g, (address) => (taken.some((text) => address.includes(text)) && /\w\.\w+\//.test(address) ? " " : address));
    rest = rest.replace(pattern, (text) => (taken.includes(text) ? " " : text));
  }
  return { named, absent, rest: named.size || absent ? rest.replace(CUE, " ") : query };
}
