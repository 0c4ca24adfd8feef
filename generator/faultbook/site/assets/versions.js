// Find the release that a reader means, by a version as they would type or paste it.

// All that follows the numbers counts, or "2.0-SNAPSHOT" would pass for 2.0.
const VERSION = /(?<![a-z\d])v?(\d+(?:\.\d+)+|\d+(?:[_-]\d+)*)([\w.+-]*)/g;
const SPELLINGS = { alpha: "a", beta: "b", c: "rc", pre: "rc", preview: "rc" };

// Take the first that has a dot, so that the 3 of "py 3, version 1.2" is not the version.
function versionIn(text) {
  const found = [...text.toLowerCase().matchAll(VERSION)].map(([, numbers, stage]) => ({
    numbers: numbers.split(/\D/).map(Number).join("."),
    stage: stage.replace(/[._-]/g, "").replace(/[a-z]+/g, (word) => (Object.hasOwn(SPELLINGS, word) ? SPELLINGS[word] : word)),
  }));
  return found.find(({ numbers }) => numbers.includes(".")) ?? found[0];
}

const asWritten = (version) => version && `${version.numbers} ${version.stage}`;
const unpadded = (version) => version && `${version.numbers.replace(/(\.0)+$/, "")} ${version.stage}`;

function releaseNamed(text, typed, releases) {
  // A tag of one number, such as `v1`, may follow its line, and so is no "1.0".
  const isPadded = (version) => version?.numbers.includes(".") && unpadded(version) === unpadded(typed);
  return (
    releases.find(({ repo, tag }) => [tag, `${repo} ${tag}`].includes(text.trim())) ??
    (typed && (releases.find(({ tag }) => asWritten(versionIn(tag)) === asWritten(typed)) ?? releases.find(({ tag }) => isPadded(versionIn(tag)))))
  );
}

// Pair each repository that the text names with the version after its name. If it names none, all are meant.
function versionsMeant(text, releases) {
  const repos = [...new Set(releases.map(({ repo }) => repo))];
  const named = repos.flatMap((repo) => {
    const name = (repo.match(/[\p{L}\p{N}]+/gu) ?? []).join("[^a-z\\d]+");
    const after = new RegExp(`(?<![\\w-])${name}(?![a-z\\d]|[_-](?!v\\d)[a-z])(.*)`, "iu").exec(text)?.[1];
    return after === undefined ? [] : [[repo, versionIn(after) ?? versionIn(text)]];
  });
  return new Map(named.length ? named : repos.map((repo) => [repo, versionIn(text)]));
}

// `releases` each have a `repo` and a `tag`. At most one of each repository is given.
export const releasesNamed = (text, releases) =>
  [...versionsMeant(text, releases)].flatMap(([name, typed]) => releaseNamed(text, typed, releases.filter(({ repo }) => repo === name)) ?? []);

// Give the releases whose versions start as the one that is being typed.
export function releasesLike(text, releases) {
  const meant = versionsMeant(text, releases);
  return releases.filter(({ repo, tag }) => meant.has(repo) && (versionIn(tag)?.numbers ?? "").startsWith(meant.get(repo)?.numbers ?? ""));
}
