// The button that opens the playground. Nothing of the playground is fetched until it is pressed.
import { inReadingOrder } from "./directions.js";
import { root } from "./site.js";

export function startTrying() {
  let failures = 0;
  document.addEventListener("click", async ({ target }) => {
    const button = target.closest?.("[data-fb-try]");
    if (!button || button.ariaBusy) return;
    const place = button.closest("#try");
    const { fbTry, pyodide, preview } = button.dataset;
    button.ariaBusy = "true";
    try {
      // A browser remembers a module that failed to load, so a second try needs another URL.
      const { openPlayground } = await import(new URL(fbTry + (failures ? `?${failures}` : ""), root));
      const trialUrl = new URL("trial.json", location.href);
      await openPlayground(place, { trialUrl, pyodideUrl: new URL(pyodide, root), isPreview: preview !== undefined, inReadingOrder });
    } catch {
      failures += 1;
      button.ariaBusy = null;
      place.querySelector("[role=alert]").textContent = "The download failed. Try again, or reload the page.";
    }
  });
}
