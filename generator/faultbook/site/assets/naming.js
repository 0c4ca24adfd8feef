// Find the records that a query names outright: by an id, a ticket, an address or a commit.
import { CUE, findIds } from "./ids.js";
import { LEVELS } from "./index-files.js";
import { findAddresses, findCommits, without } from "./references.js";

const TICKET_CUE = /#|\b(issue|bug|ticket|pr|pull|gh)\b/i;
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
  const ids = await findIds(index, without(query, addresses.tickets), isTraceback);
  const { named } = ids;
  // "12" and "case 12" are an id first, and "#12" is an issue first.
  if (!TICKET_CUE.test(query)) for (const name of named.values()) name.level = name.level ? name.level / LEVELS : 1;

  // A captured case's id ends in its commit, and a traceback's folders may be named for one.
  const ownIds = [...named.values()].flatMap(({ typed }) => (/[a-z][._-]/i.test(typed) ? [typed] : []));
  const commits = isTraceback ? [] : await findCommits(index, ownIds.reduce((rest, id) => rest.replaceAll(id, " "), query));
  for (const posting of addresses.postings) {
    const number = Math.floor(posting / LEVELS);
    named.set(number, { ...named.get(number), level: commits.length ? 0 : posting % LEVELS });
  }
  for (const { number, role } of commits) {
    const level = Object.keys(ROLES).indexOf(role);
    if (!(named.get(number)?.level > level)) named.set(number, { level, reason: ROLES[role] });
  }

  const left = without(ids.rest, [...addresses.known, ...commits.map(({ digits }) => digits)]);
  const rest = commits.length ? left.replace(CUE, " ") : left;
  return { ...ids, rest, isWhole: ids.isWhole || !rest.trim() };
}
