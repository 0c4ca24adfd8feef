// Show hits, and what the search is doing. A record's text only ever becomes text nodes.
import { inReadingOrder } from "./directions.js";

const LOADING_AFTER_MS = 120; // sooner would only flicker
const KINDS = { submission: "Submission", page: "Page" };

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

const withMarks = (pieces) => pieces.map(({ text, isMarked }) => (isMarked ? element("mark", {}, text) : text));

const withCode = (stretches) =>
  stretches.map(withMarks).flatMap((nodes, i) => (i % 2 ? element("code", {}, ...nodes) : nodes));

const chip = (tone, text) => element("span", { className: `fb-status fb-${tone.replace(" ", "-")}` }, text);

const inWords = (day) => new Date(day).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });

// As code_spans in site/pages/prose.py cuts it.
const asProse = (text) =>
  text.split(/(?<!`)``(?!`) ?(.{1,500}?) ?``(?!`)|`([^`\n]+)`/).map((piece, i) => (i % 3 && piece ? element("code", {}, ...inReadingOrder(piece)) : piece));

// What a case from a repository shows in place of its status, as in templates/rows.html.
function historyOf({ day, mending, pills, symptom }, excerpt, remark) {
  const told = excerpt.length ? withMarks(excerpt) : asProse(symptom);
  return [
    told.some(Boolean) && element("p", { className: excerpt.length ? "" : "fb-symptom" }, ...told),
    day && element("time", { dateTime: day }, inWords(day)),
    remark && chip("none", remark),
    mending && element("span", { className: "fb-mending" }, mending),
    ...pills.map(([tone, words]) => chip(tone, words)),
  ];
}

export function itemOf({ kind, url, id, heading, status, score, label, excerpt, variants = [], moreVariants, row, remark }) {
  const links = variants.flatMap((other) => [" ", element("a", { href: other.url, title: other.title }, other.id)]);
  const more = moreVariants && ` and ${moreVariants.toLocaleString("en")} more`;
  const item = element(
    "li",
    row ? { className: "fb-dated" } : {},
    element("a", { href: url }, id && element("span", { className: "fb-id" }, id), " ", ...withCode(heading)),
    score && chip(score[0] === score[1] ? "pass" : "fail", `${score[0]} of ${score[1]} pass`),
    // A submission is "verified" when it fails as it was saved to, so its score says more.
    ...(row ? historyOf(row, excerpt, remark) : []),
    !row && status && !(score && status === "verified") && chip(status, status),
    element("small", {}, label || KINDS[kind]),
    !row && excerpt.length && element("p", {}, ...withMarks(excerpt)),
    links.length && element("p", { className: "fb-variants" }, "Variants:", ...links, more),
  );
  item.normalize();
  return item;
}

function verdict({ total, isExact, absentId }, noun) {
  if (total) return `${isExact ? "" : "Up to "}${total.toLocaleString("en")} ${noun}${total === 1 ? "" : "s"}`;
  return absentId ? `No case has the id “${absentId}”.` : `No ${noun}s found.`;
}

// `box` holds a status line, a list and a "more" button.
export class Results {
  #turn = 0;

  constructor(box) {
    [this.status, this.list, this.button] = ["[role=status]", ".fb-list", ".fb-actions button"].map(
      (selector) => box.querySelector(selector),
    );
    this.moreLabel = this.button.textContent;
  }

  clear(message) {
    this.#turn++;
    this.#show(message, []);
  }

  // Show the answer that `find` gives, and return it, unless it failed or a later search has begun.
  // `more` shows a longer list.
  async run(find, { noun, more }) {
    const turn = ++this.#turn;
    const isCurrent = () => turn === this.#turn;
    const showLoading = () => {
      if (!isCurrent()) return;
      this.status.textContent = "Searching…";
      this.list.ariaBusy = "true";
    };
    const loading = setTimeout(showLoading, this.list.children.length ? LOADING_AFTER_MS : 0);
    try {
      const answer = await find();
      if (!isCurrent()) return;
      const showMore = async () => {
        await more();
        this.list.children[answer.hits.length]?.querySelector("a").focus();
      };
      this.#show(verdict(answer, noun(answer)), answer.hits, answer.hasMore && [this.moreLabel, showMore]);
      return answer;
    } catch (error) {
      console.warn(error);
      const message = "The search index could not be loaded. Try again, or reload the page.";
      if (isCurrent()) this.#show(message, [], ["Try again", () => this.run(find, { noun, more })]);
    } finally {
      clearTimeout(loading);
    }
  }

  #show(message, hits, action) {
    this.status.textContent = message;
    this.list.ariaBusy = null;
    this.list.replaceChildren(...hits.map(itemOf));
    this.button.hidden = !action;
    [this.button.textContent, this.button.onclick] = action || [this.moreLabel, null];
  }
}

export function debounced(action) {
  let timer;
  const later = () => {
    clearTimeout(timer);
    timer = setTimeout(action, 30);
  };
  return Object.assign(later, { cancel: () => clearTimeout(timer) });
}
