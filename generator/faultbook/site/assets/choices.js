// The filters of a list. Each offers options, and an option accepts the cells that have one of its keys.
import { releasesNamed } from "./versions.js";

const loosely = (name) => name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s,.&/:()'-]+/g, " ").trim();

const optionsAmong = (labels, present) =>
  Object.entries(labels).filter(([name]) => present.includes(name)).map(([name, label]) => ({ name, label, keys: [name] }));

// Each gives the `options` for some cells, the `keysOf` a cell, and may `find` the keys that another spelling means.
const FILTERS = {
  // Spellings of a category share a slug, and so one option.
  category(cells) {
    const named = cells.filter((cell) => cell.name).sort((a, b) => a.category.localeCompare(b.category, "en"));
    const firsts = named.filter((cell, i) => cell.category !== named[i - 1]?.category);
    const find = (text) => named.find(({ name }) => name === text) ?? named.find(({ name }) => loosely(name) === loosely(text));
    return {
      options: firsts.map(({ name, category }) => ({ name, keys: [category] })),
      keysOf: (cell) => [cell.category],
      find: (text) => [find(text)?.category ?? text],
    };
  },
  status: (cells, { statuses }) => ({
    options: optionsAmong(Object.fromEntries(statuses.map((name) => [name, name])), cells.map((cell) => cell.status)),
    keysOf: (cell) => [cell.status],
  }),
  current: (cells, { todays }) => ({
    options: optionsAmong(todays, cells.map((cell) => cell.today)),
    keysOf: (cell) => [cell.today],
  }),
  affects(cells, { releases }) {
    const hasOneRepo = releases.every(({ repo }) => repo === releases[0].repo);
    const listed = new Set(cells.map((cell) => cell.repo));
    const options = releases.map((release) => ({ name: hasOneRepo ? release.tag : `${release.repo} ${release.tag}`, keys: [release] }));
    return {
      options: options.filter(({ keys: [{ repo }] }) => listed.has(repo)),
      keysOf: (cell) => releases.filter((release) => ["a", "i"].includes(signOf(cell, release))),
      find: (text) => releasesNamed(text, releases),
    };
  },
};

export const FILTER_NAMES = Object.keys(FILTERS);

// What a release showed of a cell's bugs: "a" affected and "-" unaffected, "i" and "~" so inferred, or "?".
export const signOf = (cell, release) => (cell.repo === release.repo ? cell.signs[release.place] : undefined);

export class Choice {
  #filter;
  #options = [];
  #isEmpty;

  constructor(select) {
    this.select = select;
    this.#isEmpty = select.hidden;
  }

  get value() {
    return this.select.value;
  }

  // A URL may name what no case has, or spell it in another way.
  set value(text) {
    const keys = this.keysFor(text);
    const isSame = (option) => option.keys.length === keys.length && option.keys.every((key) => keys.includes(key));
    const options = this.#filter?.options ?? [];
    const chosen = text && (options.find(({ name }) => name === text) ?? options.find(isSame) ?? { name: text, keys });
    this.#options = [...new Set([...options, chosen])].filter(Boolean);
    this.select.length = 1;
    for (const option of this.#options) this.select.add(new Option(option.label ?? option.name, option.name, false, option === chosen));
    this.select.hidden = this.#isEmpty && !text;
  }

  get keys() {
    return this.#options[this.select.selectedIndex - 1]?.keys ?? [];
  }

  keysFor(text) {
    return this.#filter?.find?.(text) ?? [text];
  }

  offer(cells, filters) {
    this.#filter = FILTERS[this.select.name](cells, filters);
    this.value = this.value;
  }

  // Give a test of cells, by the option that is chosen now.
  tester() {
    const { keys, value } = this;
    return (cell) => !value || this.#filter.keysOf(cell).some((key) => keys.includes(key));
  }

  showCounts(cells) {
    const counts = new Map();
    for (const cell of cells) {
      for (const key of this.#filter.keysOf(cell)) counts.set(key, (counts.get(key) ?? 0) + cell.count);
    }
    this.#options.forEach(({ name, label = name, keys }, i) => {
      const count = keys.reduce((sum, key) => sum + (counts.get(key) ?? 0), 0);
      this.select.options[i + 1].text = `${label} (${count.toLocaleString("en")})`;
    });
  }
}
