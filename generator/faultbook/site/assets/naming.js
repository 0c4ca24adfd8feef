// Find the records that a query names outright: by an id, a ticket, an address or a commit.
import { CUE, findIds } from "./ids.js";
import { LEVELS } from "./index-files.js";
import { findAddresses, findCommits } from "./references.js";

// The nearest last, so that a role's place is its level.
const ROLES = {
  link: "It links to this commit.",
  broken: "This commit is its broken version.",
  origin: "It names this commit as its origin.",
  attempt: "This commit is its failed attempt.",
  fixed: "This commit is its fix.",
};

// `named` maps the number of each to a `level`, higher where the name is more its own, and may give the
// name as it was `typed`, or a `reason` to show. `isWhole` tells that the query is only names.
export async function findNamed(index, query, isTraceback) {
  const addresses = await findAddresses(index, query);
  const ids = await findIds(index, addresses.rest, isTraceback);
  const { named } = ids;
  // "case 12" is an id, where "#12" is an issue first.
  if (/\b(case|id)\b/i.test(query)) for (const name of named.values()) name.level = name.level ? 0 : 1;
  for (const posting of addresses.postings) named.set(Math.floor(posting / LEVELS), { level: posting % LEVELS });

  // A captured case's id ends in its commit, and a traceback's folders may be named for one.
  const ownIds = [...named.values()].flatMap(({ typed }) => (/[a-z][._-]/i.test(typed ?? "") ? [typed] : []));
  const text = ownIds.reduce((rest, id) => rest.replaceAll(id, " "), addresses.rest);
  const commits = isTraceback ? { found: [] } : await findCommits(index, text);
  for (const { number, role } of commits.found) {
    const level = Object.keys(ROLES).indexOf(role);
    if (!(named.get(number)?.level > level)) named.set(number, { level, reason: ROLES[role] });
  }

  const rest = commits.found.length ? commits.rest.replace(CUE, " ") : ids.rest;
  return { ...ids, rest, isWhole: ids.isWhole || !rest.trim() };
}
