// "Try a fix": opens the editor, gets Python ready, and runs the reader's code on request.
import { DownloadError, download, downloadOurs, downloadPython } from "./downloads.js";
import { startEditor } from "./editor.js";
import { showResults } from "./results.js";
import { Sandbox } from "./sandbox.js";

class UntriableError extends Error {}

class Playground {
  #ready = null;
  #running = null; // the controller that stops the run

  constructor(panel, trialText, { pyodideUrl, isPreview, inReadingOrder }) {
    Object.assign(this, { panel, trialText, trial: JSON.parse(trialText), pyodideUrl, isPreview, inReadingOrder });
    this.editor = startEditor(panel, this.trial, () => this.run());
    this.editor.addEventListener("input", () => this.#markStale());
    panel.querySelector("[data-run]").addEventListener("click", () => this.run());
    panel.querySelector("[data-stop]").addEventListener("click", () => this.#running?.abort());
  }

  open() {
    this.editor.focus();
    this.#getReady();
  }

  async run() {
    if (this.#running) return;
    this.#setRunning(new AbortController());
    const { signal } = this.#running;
    try {
      // Python goes on getting ready, for the next run.
      await Promise.race([this.#getReady(), new Promise((resolve) => signal.addEventListener("abort", resolve))]);
      signal.throwIfAborted();
      this.#say("Running…");
      const source = this.editor.value;
      const report = await this.sandbox.judge("report", await this.#runAll(source, signal));
      showResults(this.panel, report, this.inReadingOrder);
      this.#say(report.status, report.passed ? "pass" : "fail");
      this.judged = source;
      this.#markStale();
    } catch (error) {
      if (error === signal.reason) this.#say("Stopped, so there is no result.", "stopped");
      else this.#explain(error);
    }
    this.#setRunning(null);
  }

  #getReady() {
    if (!this.#ready) {
      this.#ready = this.#prepare();
      // A run that waits for it speaks for itself.
      this.#ready.then(
        () => this.#running || this.#say("Ready. Edit the code, and run the checks."),
        (error) => this.#running || this.#explain(error),
      );
    }
    return this.#ready;
  }

  async #prepare() {
    this.#say("Downloading Python…");
    this.sandbox = new Sandbox(await downloadPython(this.pyodideUrl), this.trial);
    this.#say("Starting Python…");
    await this.sandbox.start(this.panel, this.trialText);
    this.#say("Seeing whether this case runs in your browser…");
    const fixed = await this.#runAll(this.trial.fixed);
    const reason = await this.sandbox.judge("accept_fixed", fixed);
    // A busy device can exceed a time limit, so that is worth another try.
    if (reason && fixed.some((run) => run.ending === "time")) throw new Error(reason);
    if (reason) throw new UntriableError(reason);
    if (!(await this.#showsBug())) throw new UntriableError("its broken code passes in this browser");
  }

  async #showsBug() {
    for (const index of this.trial.witnesses) {
      if (!(await this.sandbox.judge("passes", index, await this.sandbox.run(this.trial.broken, index)))) return true;
    }
    return !this.trial.witnesses.length;
  }

  async #runAll(source, signal) {
    const runs = [];
    try {
      for (const index of this.trial.checks.keys()) {
        this.panel.style.setProperty("--fb-done", index / this.trial.checks.length);
        runs.push(await this.sandbox.run(source, index, signal));
        signal?.throwIfAborted();
        if (!runs.at(-1).isLoaded) break;
      }
    } finally {
      this.panel.style.removeProperty("--fb-done");
    }
    return runs;
  }

  #explain(error) {
    this.#ready = null; // the next run starts from the beginning
    this.sandbox?.stop();
    showResults(this.panel, { rows: [], outputs: [] });
    const reason = error.message.trim().split("\n").pop().replace(/\.$/, "");
    if (error instanceof UntriableError) {
      this.#say(`This case cannot be tried here: ${reason}. The Reproduce section below runs it on your own machine.`, "stopped");
      this.panel.querySelector(".fb-editing").hidden = true;
    } else if (error instanceof DownloadError) {
      this.#say(`The download of Python failed (${reason}). “Run checks” tries again.`, "stopped");
      this.panel.querySelector(".fb-advice").hidden = !this.isPreview;
    } else {
      this.#say(`This case cannot be tried here just now: ${reason}. “Run checks” tries again.`, "stopped");
    }
  }

  #say(text, tone = "none") {
    Object.assign(this.panel.querySelector(".fb-verdict"), { textContent: text, className: `fb-verdict fb-${tone}` });
    this.panel.querySelector(".fb-advice").hidden = true;
    this.panel.classList.remove("fb-stale");
    this.judged = null;
  }

  #markStale() {
    this.panel.classList.toggle("fb-stale", this.judged !== null && this.judged !== this.editor.value);
  }

  #setRunning(controller) {
    this.#running = controller;
    const [run, stop] = ["[data-run]", "[data-stop]"].map((selector) => this.panel.querySelector(selector));
    run.setAttribute("aria-disabled", Boolean(controller));
    if (document.activeElement === stop) run.focus();
    stop.hidden = !controller;
    if (controller) showResults(this.panel, { rows: [], outputs: [] });
  }
}

function loadStyles() {
  const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href: new URL("playground.css", import.meta.url) });
  return [link, new Promise((resolve) => (link.onload = link.onerror = resolve))];
}

// `place` holds the button, and the playground takes the button's place.
export async function openPlayground(place, settings) {
  const [markup, trialText] = await Promise.all([downloadOurs("panel.html"), download(settings.trialUrl)]);
  const [link, styled] = loadStyles();
  place.append(link);
  await styled;
  const panel = document.createRange().createContextualFragment(markup).querySelector("section");
  place.querySelectorAll("p").forEach((each) => each.remove());
  place.append(panel);
  new Playground(panel, trialText, settings).open();
}
