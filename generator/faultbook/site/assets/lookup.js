// Finding a record by its id, however it is typed. site/lookup.py writes the shards.
import { recordUrl, searchFile } from "./site.js";

function crc32(ascii) {
  let crc = ~0;
  for (const character of ascii) {
    crc ^= character.charCodeAt(0);
    for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  }
  return ~crc >>> 0;
}

// `isId` says that the query can be nothing but an id, and `mayBeId` that it looks like one.
export async function lookUp(query) {
  const typed = query.normalize("NFKC").toLowerCase();
  const parts = [...typed.matchAll(/[a-z]+|0*(\d+)/g)].map((part) => part[1] ?? part[0]);
  if (!parts.length || /(?![a-z])\p{L}/u.test(typed)) return { hits: [] };
  const index = await searchFile("index.json");
  const key = parts.join("-");
  const shard = await searchFile(`ids/${crc32(key) % index.shards}.json`);
  const hits = (Object.hasOwn(shard, key) ? shard[key] : []).map(([id, title, status, category, kind]) => {
    return { id, title, status, category, kind, url: recordUrl(kind, id), variants: [] };
  });
  const isExact = (hit) => hit.id.toLowerCase() === typed.trim();
  hits.sort((a, b) => isExact(b) - isExact(a));
  const endsInNumber = /^\d/.test(parts.at(-1));
  return {
    hits,
    isId: endsInNumber && index.prefixes.includes(parts.slice(0, -1).join("-")),
    mayBeId: endsInNumber && (parts.length === 1 || /^[a-z]+-\d+$/.test(typed.trim())),
  };
}
