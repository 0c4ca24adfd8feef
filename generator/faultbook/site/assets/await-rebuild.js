// The preview server reloads every page but its 404, which would stay after the page is back.
(async () => {
  const builtAfter = async (time) => Number(await (await fetch(`/livereload/${time}/0`)).text());
  const shown = await builtAfter(0);
  // The page may have come back while this one loaded.
  if ((await fetch(location.href, { cache: "no-store" })).ok) return location.reload();
  while ((await builtAfter(shown)) <= shown); // each request waits for a rebuild, up to a minute
  location.reload();
})().catch(() => {}); // the server has stopped
