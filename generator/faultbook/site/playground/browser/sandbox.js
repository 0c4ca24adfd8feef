// The page's side of Python: a frame with no origin and no network, and the workers in it.

const MAX_OUTPUT = 25_000; // a worker sends less, unless a record's code has tampered with it
const SECONDS_TO_LOAD = 10;
const SECONDS_TO_REPLY = 180;

class PythonWorker {
  #control = new MessageChannel();
  #channel = new MessageChannel();
  #pending;
  onNews = () => {};

  constructor(frame, script) {
    frame.contentWindow.postMessage(script, "*", [this.#control.port2, this.#channel.port2]);
    this.#control.port1.onmessage = ({ data }) => this.#pending?.reject(new Error(data));
    this.#channel.port1.onmessage = ({ data }) => {
      if (!data?.isReply) this.onNews(data ?? {});
      else if ("error" in data) this.#pending.reject(new Error(String(data.error)));
      else this.#pending.resolve(data.result);
    };
  }

  // A frame that the browser has ended, for its memory, says nothing more.
  ask(name, details, seconds = SECONDS_TO_REPLY) {
    this.#channel.port1.postMessage({ name, ...details });
    return new Promise((resolve, reject) => {
      this.#pending = { resolve, reject };
      setTimeout(() => reject(new Error("Python stopped answering")), 1000 * seconds);
    });
  }

  end() {
    this.#channel.port1.close();
    this.#control.port1.postMessage("end");
  }
}

export class Sandbox {
  #frame = document.createElement("iframe");
  #judge;
  #nextCaller;

  // `downloads` has the text of frame.html and worker.js, our Python sources, and Pyodide's files.
  constructor(downloads, trial) {
    this.downloads = downloads;
    this.trial = trial;
  }

  // The workers end when `parent` leaves the document.
  async start(parent, trialText) {
    const { frame, script, sources, files } = this.downloads;
    this.#frame.setAttribute("sandbox", "allow-scripts");
    Object.assign(this.#frame, { srcdoc: frame, title: "Python", hidden: true });
    await new Promise((resolve) => {
      this.#frame.onload = resolve;
      parent.append(this.#frame);
    });
    this.#judge = new PythonWorker(this.#frame, script);
    this.snapshot = await this.#judge.ask("startJudge", { files, sources, trial: trialText });
  }

  stop() {
    this.#frame.remove();
  }

  // Calls a method of judging.py's Judge. Lists and objects go as JSON.
  async judge(method, ...given) {
    const parameters = given.map((each) => (typeof each === "object" ? JSON.stringify(each) : each));
    return JSON.parse(await this.#judge.ask("askJudge", { method, parameters }));
  }

  // Puts the source to one check, in an interpreter that nothing has used. Gives judging.py's BrowserRun,
  // which tells nothing if the `signal` has ended it.
  async run(source, index, signal) {
    const starting = this.#nextCaller ?? this.#startCaller();
    this.#nextCaller = null;
    const worker = await starting;
    const run = { isLoaded: false, answer: "", ending: "time", stdout: "", stderr: "" };
    const { checks, helpers, timeout } = this.trial;
    // Imports are slow in a browser, so the check's own time starts once the code is loaded.
    const timeUp = new Promise((resolve) => {
      const timer = setTimeout(resolve, 1000 * Math.max(timeout, SECONDS_TO_LOAD));
      if (signal?.aborted) resolve();
      signal?.addEventListener("abort", () => resolve());
      worker.onNews = ({ isLoaded, stream, text }) => {
        if (["stdout", "stderr"].includes(stream)) run[stream] = (run[stream] + text).slice(0, MAX_OUTPUT);
        if (!isLoaded || run.isLoaded) return;
        run.isLoaded = true;
        clearTimeout(timer);
        setTimeout(resolve, 1000 * timeout);
      };
    });
    const details = { request: checks[index].request, source, helpers: JSON.stringify(helpers) };
    const call = worker.ask("call", details, SECONDS_TO_REPLY + 2 * timeout).then(
      (answer) => ({ ending: "answered", answer: String(answer) }),
      () => ({ ending: "crashed" }),
    );
    this.#nextCaller = this.#startCaller(); // it starts while this one works
    this.#nextCaller.catch(() => {});
    const ending = await Promise.race([call, timeUp]);
    worker.end();
    return { ...run, ...ending };
  }

  async #startCaller() {
    const worker = new PythonWorker(this.#frame, this.downloads.script);
    await worker.ask("startCaller", { files: this.downloads.files, snapshot: this.snapshot, memory: this.trial.memory });
    return worker;
  }
}
