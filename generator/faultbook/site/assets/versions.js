// Find the release that a reader means, by a version as they would type or paste it.

const VERSION = /(?<![a-z\d])v?(\d+(?:[._-]\d+)*)((?:[._-]?(?:a|b|c|rc|alpha|beta|pre|post|dev)(?![a-z])[._-]?\d*)*)/g;
const SPELLINGS = { alpha: "a", beta: "b", c: "rc", pre: "rc" };

// Take the first with the most numbers, so that the 3 of "python 3, shop 1.2" is not the version.
function versionIn(text) {
  const found = [...text.toLowerCase().matchAll(VERSION)].map(([, numbers, stage]) => ({
    numbers: numbers.split(/\D/).map(Number).join("."),
    stage: stage.replace(/[._-]/g, "").replace(/[a-z]+/g, (word) => SPELLINGS[word] ?? word),
  }));
  return found.find(({ numbers }) => numbers.includes(".")) ?? found[0];
}

const asWritten = (version) => version && `${version.numbers} ${version.stage}`;
const unpadded = (version) => version && `${version.numbers.replace(/(\.0)+$/, "")} ${version.stage}`;

function releaseNamed(text, releases) {
  const typed = versionIn(text);
  // A tag of one number, such as `v1`, may follow its line, and so is no "1.0".
  const isPadded = (version) => version?.numbers.includes(".") && unpadded(version) === unpadded(typed);
  return (
    releases.find(({ repo, tag }) => [tag, `${repo} ${tag}`].includes(text.trim())) ??
    (typed && (releases.find(({ tag }) => asWritten(versionIn(tag)) === asWritten(typed)) ?? releases.find(({ tag }) => isPadded(versionIn(tag)))))
  );
}

// Keep to the repositories that the text names, or else take all.
function reposMeant(text, releases) {
  const repos = [...new Set(releases.map(({ repo }) => repo))];
  const words = text.toLowerCase().split(/[\s,=@/]+/);
  const named = repos.filter((repo) => words.includes(repo.toLowerCase()));
  return named.length ? named : repos;
}

// `releases` each have a `repo` and a `tag`. At most one of each repository is given.
export const releasesNamed = (text, releases) =>
  reposMeant(text, releases).flatMap((name) => releaseNamed(text, releases.filter(({ repo }) => repo === name)) ?? []);

// Give the releases whose versions start as the one that is being typed.
export function releasesLike(text, releases) {
  const [start, repos] = [versionIn(text)?.numbers ?? "", reposMeant(text, releases)];
  return releases.filter(({ repo, tag }) => repos.includes(repo) && (versionIn(tag)?.numbers ?? "").startsWith(start));
}
