// Where the site is, whatever its path prefix: this file lies in assets/faultbook/<digest>/.
export const root = new URL("../../../", import.meta.url);
export const searchRoot = new URL("search-index/", root);

const loaded = new Map();

export function searchFile(name) {
  if (!loaded.has(name)) {
    const loading = fetch(new URL(name, searchRoot), { cache: "no-cache" }).then((r) => r.json());
    loaded.set(name, loading);
    loading.catch(() => loaded.delete(name));
  }
  return loaded.get(name);
}

export function recordUrl(kind, id) {
  return new URL(`${kind}s/${id.toLowerCase()}/`, root).href;
}
