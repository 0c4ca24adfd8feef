// The box in which a reader types their version, on the list of releases.
import { followAddress, writeAddress } from "./address.js";
import { element } from "./results.js";
import { releasesLike, releasesNamed } from "./versions.js";

export function startYourVersion() {
  const form = document.querySelector("[data-fb-version]");
  if (!form) return;
  const { version } = form.elements;
  const answer = document.querySelector("[data-fb-answer]");
  const releases = [...document.querySelectorAll("[data-fb-repo] [data-tag]")].map((row) => ({
    row,
    repo: row.closest("[data-fb-repo]").dataset.fbRepo,
    ...row.dataset,
  }));
  const stateOf = () => new URLSearchParams(version.value.trim() ? { version: version.value } : {});

  function update() {
    const typed = version.value.trim();
    const named = releasesNamed(typed, releases);
    const shown = new Set([...named, ...releasesLike(typed, releases)]);
    for (const release of releases) release.row.hidden = shown.size > 0 && !shown.has(release);
    const verdicts = named.map(({ row, repo, tag, verdict }) =>
      element("p", {}, element("a", { href: row.querySelector("a").href }, `${repo} ${tag}`), ` ${verdict}`),
    );
    const absent = typed && element("p", {}, `No release is named “${typed}”, so nothing is known of its bugs.`);
    answer.replaceChildren(...(named.length ? verdicts : [absent]));
  }

  form.oninput = () => {
    writeAddress(stateOf());
    update();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const links = answer.querySelectorAll("a");
    links[0]?.[links.length === 1 ? "click" : "focus"]();
  };
  followAddress(form, stateOf, (given) => {
    version.value = given.get("version") ?? "";
    update();
  });
}
