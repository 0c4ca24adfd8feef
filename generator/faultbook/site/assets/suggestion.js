// On the 404 page, offer the records that the address nearly names.
import { excerptOf, headingOf } from "./excerpts.js";
import { idParts, idTerm } from "./ids.js";
import { withIndex } from "./index-files.js";
import { findNamed } from "./naming.js";
import { element, itemOf } from "./results.js";
import { search } from "./search.js";
import { root } from "./site.js";
import { isOneTypoApart } from "./words.js";

const MOST_OFFERED = 3;
const MOST_COMPARED = 30;

const compact = (name) => idParts(name).join("");

// A slip in a number leaves nothing to look up, so try it with one digit less, or with two swapped.
function withSlipsUndone(name) {
  const [, prefix, digits = ""] = /^(.*?)(\d{2,9})$/.exec(name) ?? [];
  const shorter = [...digits].map((_, i) => digits.slice(0, i) + digits.slice(i + 1)).reverse();
  const swapped = [...digits.slice(1)].map((digit, i) => digits.slice(0, i) + digit + digits[i] + digits.slice(i + 2));
  return [...swapped, ...shorter].map((number) => prefix + number);
}

function lookUp(names) {
  return withIndex(async (index) => {
    const lists = await Promise.all(names.map((name) => index.numbers(idTerm(name))));
    const numbers = [...new Set(lists.flatMap((list) => [...list]))].slice(0, MOST_COMPARED);
    return Promise.all(numbers.map((number) => index.document(number)));
  });
}

function withCommit(path) {
  return withIndex(async (index) => {
    const { named } = await findNamed(index, path.match(/[\da-f]{7,}/gi)?.join(" ") ?? "");
    const nearestFirst = [...named].filter(([, { reason }]) => reason).sort(([, a], [, b]) => b.level - a.level);
    return Promise.all(nearestFirst.map(async ([number, { reason }]) => ({ ...(await index.document(number)), summary: reason })));
  });
}

async function nearlyNamed(segments) {
  const isId = (name) => /\d/.test(name) || name === segments.at(-1);
  // What follows an id may be a title, or the end of the sentence that the link stood in.
  const starts = segments.flatMap((name) => /^\W*[a-z][a-z._ -]*\d+/i.exec(name) ?? []);
  const ways = [lookUp(segments.filter(isId).reverse()), withCommit(segments.join(" ")), lookUp(starts)];
  const exact = (await Promise.all(ways)).find((found) => found.length);
  if (exact) return exact;
  const name = starts.at(-1) ?? segments.at(-1);
  const isNear = ({ id }) => id && isOneTypoApart(compact(id), compact(name));
  const [sameNumber, byWords] = await Promise.all([
    lookUp(/\d+$/.exec(name) ?? []),
    search(idParts(name).join(" "), { limit: MOST_COMPARED }),
  ]);
  const misspelt = sameNumber.filter(isNear);
  if (misspelt.length) return misspelt;
  const slipped = await lookUp(withSlipsUndone(name));
  if (slipped.length) return slipped;
  return /\d$/.test(name) ? (sameNumber.length === 1 ? sameNumber : []) : byWords.hits.filter(isNear);
}

// A link to a release that has no page leads on to the list, which answers for its version.
function releasesLink([, ...names]) {
  const url = new URL(`known-bugs/?${new URLSearchParams({ version: names.join(" ") })}`, root);
  return element("a", { href: url }, "Look for this release");
}

export async function suggestCase() {
  if (!("fbNotFound" in document.documentElement.dataset)) return;
  const path = location.pathname.slice(root.pathname.length).replace(/%[\da-f]{2}/gi, " ");
  const segments = path.replace(/(\/index)?\.(html?|md|json|svg)$/i, "").split("/").filter(compact).slice(-4);
  const isOfRelease = segments[0] === "known-bugs" && segments.length > 1;
  const found = segments.length && !isOfRelease ? await nearlyNamed(segments).catch(() => []) : [];
  const plainly = (hit) => ({ ...hit, heading: headingOf(hit, new Map()), excerpt: excerptOf(hit, new Map()), variants: [] });
  const offered = found.slice(0, MOST_OFFERED).map(plainly).map(itemOf);
  const all = isOfRelease ? releasesLink(segments) : element("a", { href: new URL("cases/", root) }, "Search all cases");
  const section = element(
    "div",
    { className: "fb-page" },
    offered.length && element("p", {}, "Did you mean:"),
    offered.length && element("ul", { className: "fb-list" }, ...offered),
    element("p", {}, all),
  );
  section.dataset.fbSuggestion = "";
  (document.querySelector("article") ?? document.querySelector("main") ?? document.body).append(section);
}
