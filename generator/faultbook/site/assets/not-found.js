// Ids are written in capitals and our paths are lower case, so try the link again in lower case.
{
  const ours = /\/(cases|submissions|categories|groups)\/[\w.-]+(\/[\w.-]*)?$/i;
  const path = location.pathname.replace(ours, (tail) => tail.toLowerCase());
  if (path !== location.pathname) location.replace(location.origin + path + location.search + location.hash);
}
