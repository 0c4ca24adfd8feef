// Find the commits, addresses and files in a query. site/search/references.py makes the same terms.
import { crc32 } from "./index-files.js";

const MAX_REFERENCES = 12; // of each sort
const MAX_URL_PARTS = 30;
const SHORTEST_COMMIT = 7;
// `git describe` puts a g before it.
const COMMIT = /(?<![a-z\d])g?([\da-f]{7,64})(?![a-z\d])/gi;
const ADDRESS = /(?:https?:\/\/[\w.:-]+|(?<![\w./\\-])[\w-]+(?:\.[\w-]+)*\.[a-z]{2,})\/[^\s<>()`"]*/gi;
const TICKET = /\/(?:issues|pull|merge_requests|ticket)\/(\d+)/i;
const PYTHON_FILE = /\.py[ixw]?$/;
const PATH = /(?<![\w./\\-])[\w./\\-]*\w\.[a-z]\w*(?![/\\-]|\.?\w)(?::\d+)*/gi;

const firstOf = (text, pattern) => [...text.matchAll(pattern)].slice(0, MAX_REFERENCES);
export const without = (text, taken) => text.replace(/\S+/g, (word) => (taken.some((part) => word.includes(part)) ? " " : word));

// Give the postings of the first of these terms that has any.
async function firstFound(index, terms) {
  return (await Promise.all(terms.map((term) => index.postings(term)))).find((postings) => postings.length);
}

// An address may go on after its ticket's number, as to a comment or to the files of a pull request.
function addressTerms(url) {
  const place = url.toLowerCase().replace(/^(https?:\/\/)?(www\.)?|#[^/!].*/g, "").replaceAll("/pull/", "/issues/");
  const parts = place.match(/[a-z\d]+/g) ?? [];
  const starts = parts.flatMap((part, i) => (/\d$/.test(part) && i < MAX_URL_PARTS ? [parts.slice(0, i + 1).join(" ")] : []));
  const number = TICKET.exec(url)?.[1];
  const tickets = [...starts.reverse(), ...(number ? [`issues ${number}`] : [])].map((start) => `^${start}`);
  return [...tickets, parts.join(" ")].map((text) => `&${crc32(text)}`);
}

// `postings` are those of the records that link to an address in the query, and `known` lists those addresses.
// `tickets` are any tracker's, whose words would find every link to it.
export async function findAddresses(index, query) {
  const urls = firstOf(query, ADDRESS).map(([url]) => url);
  const found = await Promise.all(urls.map((url) => firstFound(index, addressTerms(url))));
  return {
    postings: found.flatMap((postings) => [...(postings ?? [])]),
    known: urls.filter((_, i) => found[i]),
    tickets: urls.filter((url) => TICKET.test(url)),
  };
}

// Give the records that have a commit in the text, each with its `number`, the `digits` and the commit's `role` there.
export async function findCommits(index, text) {
  const typed = firstOf(text, COMMIT).map(([, digits]) => digits);
  const withCommit = async (digits) => {
    const start = digits.toLowerCase();
    const numbers = [...(await index.numbers(`%${start.slice(0, SHORTEST_COMMIT)}`))];
    const documents = await Promise.all(numbers.map((number) => index.document(number)));
    return documents.flatMap(({ commits }, i) => {
      const [role] = commits.find(([, commit]) => commit.startsWith(start) || start.startsWith(commit)) ?? [];
      return role ? [{ number: numbers[i], role, digits }] : [];
    });
  };
  return (await Promise.all(typed.map(withCommit))).flat();
}

// Give the postings of each file in the text, by as much of its path as any record has.
export async function findFiles(index, text) {
  const paths = [...new Set([...text.matchAll(PATH)].map(([path]) => path))].slice(-MAX_REFERENCES);
  const names = paths.map((path) => path.replace(/:.*/, "").toLowerCase());
  const termsOf = (parts) => parts.map((_, start) => `/${crc32(parts.slice(start).join("/"))}`);
  const found = await Promise.all(names.map((name) => firstFound(index, termsOf(name.match(/[^/\\]+/g).slice(-4)))));
  // A Python file that no record has finds nothing. Another name may be no file's, as `flask.json` is not.
  const wordsLeftOf = (path) => {
    const i = paths.indexOf(path);
    if (PYTHON_FILE.test(names[i] ?? path)) return " ";
    return found[i] ? path.replace(/.*[/\\]|\.[^.]*$/g, " ") : path;
  };
  return {
    files: found.flatMap((postings, i) => (postings ? [{ name: names[i].split(/[/\\]/).at(-1), postings }] : [])),
    rest: text.replace(PATH, wordsLeftOf),
  };
}
