// Read the files that site/search/ writes. A file that is missing or damaged is always an error.
import { root } from "./site.js";

const FORMAT = 2;
const DOCUMENTS_PER_FILE = 4;
const FILES_PER_FOLDER = 1000;
const TIMEOUT_MS = 20_000;
const TRIES = 3;
export const LEVELS = 8;

export function crc32(text) {
  let crc = ~0;
  for (const byte of new TextEncoder().encode(text)) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

async function download(name, cache) {
  const url = new URL(`search-index/${name}`, root);
  const response = await fetch(url, { cache, signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

// See packing.py.
async function unpack(response) {
  const inflated = new Response(response.body.pipeThrough(new DecompressionStream("deflate")));
  const bytes = new Uint8Array(await inflated.arrayBuffer());
  const start = bytes.indexOf(10) + 1;
  const numbers = new Uint32Array((bytes.length - start) / 4);
  for (let plane = 0, at = start; plane < 4; plane++) {
    for (let i = 0; i < numbers.length; i++) numbers[i] |= bytes[at++] << (8 * plane);
  }
  return { header: JSON.parse(new TextDecoder().decode(bytes.subarray(0, start))), numbers };
}

const numbered = (kind, number) => `${kind}/${Math.floor(number / FILES_PER_FOLDER)}/${number}`;

// One version of the index. It has the fields of contents.bin, and fetches each file once.
class Index {
  #files = new Map();

  static async open(version, cache) {
    const index = Object.assign(new Index(), { version, cache });
    const { header, numbers: all } = await index.file("contents");
    const [numbers, newest] = [all.subarray(0, header.documents), all.subarray(header.documents)];
    // A family is known by the number of its first member.
    numbers.forEach((distance, i) => (numbers[i] = distance ? numbers[i - distance] : i));
    return Object.assign(index, header, { families: numbers, newest });
  }

  file(name) {
    if (!this.#files.has(name)) {
      this.#files.set(name, download(`${name}.bin?v=${this.version}`, this.cache).then(unpack));
    }
    return this.#files.get(name);
  }

  // Each posting is a document's number times LEVELS, plus the term's level there.
  async postings(term) {
    const { header: [terms, counts], numbers } = await this.file(numbered("terms", crc32(term) % this.shards));
    const position = terms.indexOf(term);
    if (position < 0) return new Uint32Array();
    const start = counts.slice(0, position).reduce((sum, count) => sum + count, 0);
    let previous = 0;
    return numbers.subarray(start, start + counts[position]).map((distance) => (previous = (previous & -LEVELS) + distance));
  }

  async words(number) {
    return (await this.file(numbered("words", number))).header;
  }

  async numbers(term) {
    return (await this.postings(term)).map((posting) => posting / LEVELS);
  }

  async document(number) {
    const { header } = await this.file(numbered("documents", Math.floor(number / DOCUMENTS_PER_FILE)));
    const [url, title, id, status, score, label, summary = "", texts = [], keywords = [], commits = [], ofRow] =
      header[number % DOCUMENTS_PER_FILE];
    const row = ofRow && { day: ofRow[0], mending: ofRow[1], pills: ofRow[2], symptom: ofRow[3] };
    const kind = number < this.cases ? "case" : number < this.records ? "submission" : "page";
    return { kind, url: new URL(`./${url}`, root).href, title, id, status, score, label, summary, texts, keywords, commits, row };
  }
}

async function publishedVersion() {
  const { format, version } = await (await download("index.json", "no-cache")).json();
  if (format !== FORMAT) throw new Error("The index is newer than this page's scripts");
  return version;
}

let opening;

// Run `read` on the index. The site can be deployed again while it is read, and files of two
// versions make nonsense, so the answer stands only if the version is still the same afterwards.
export async function withIndex(read) {
  let cache = "default";
  for (let tries = 1; ; tries++) {
    const used = (opening ??= publishedVersion().then((version) => Index.open(version, cache)));
    try {
      const index = await used;
      const answer = await read(index);
      if ((await publishedVersion()) !== index.version) throw new Error("The index has changed");
      return answer;
    } catch (error) {
      if (opening === used) opening = undefined;
      if (tries === TRIES || error.name === "TimeoutError") throw error;
      cache = "reload"; // the browser may have kept a damaged file
    }
  }
}
