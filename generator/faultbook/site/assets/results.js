// Showing hits. A record's text only ever becomes text nodes.

const PAGE_SIZE = 10;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function withCode(text) {
  return text.split(/`([^`]+)`/).map((piece, i) => (i % 2 ? element("code", {}, piece) : piece));
}

// Pagefind escapes an excerpt and marks its matches. Trust neither: rebuild it from its text.
function excerptOf(html) {
  const { body } = new DOMParser().parseFromString(html, "text/html");
  const pieces = [...body.childNodes].map((node) =>
    node.nodeName === "MARK" ? element("mark", {}, node.textContent) : node.textContent,
  );
  return element("p", {}, ...pieces);
}

function itemOf(hit) {
  const id = hit.id && element("span", { className: "fb-id" }, hit.id);
  const variants = hit.variants.flatMap(({ id, url }) => [" ", element("a", { href: url }, id)]);
  return element(
    "li",
    {},
    element("a", { href: hit.url }, id, " ", ...withCode(hit.title ?? "")),
    hit.status && element("span", { className: `fb-status fb-${hit.status}` }, hit.status),
    element("small", {}, hit.id ? hit.category || (hit.kind === "submission" && "Submission") : "Page"),
    hit.excerpt && excerptOf(hit.excerpt),
    variants.length && element("p", { className: "fb-variants" }, "Variants:", ...variants),
  );
}

export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

// `box` holds a status line, a list and a "more" button.
export class Results {
  #turn = 0;

  constructor(box) {
    [this.status, this.list, this.more] = ["[role=status]", ".fb-list", ".fb-actions button"].map(
      (selector) => box.querySelector(selector),
    );
  }

  clear(message) {
    this.#turn++;
    this.status.textContent = message;
    this.list.replaceChildren();
    this.more.hidden = true;
  }

  // `find` is given a function that shows what it found, unless a later search has begun.
  async run(find) {
    const turn = ++this.#turn;
    const isCurrent = () => turn === this.#turn;
    try {
      await find((found, message) => this.#show(found, message, isCurrent), isCurrent);
    } catch (error) {
      if (isCurrent()) this.clear("The search index could not be loaded. Reload the page to try again.");
      throw error;
    }
  }

  async #show({ exact, results }, message, isCurrent) {
    const waiting = [...results];
    const nextItems = () => Promise.all(waiting.splice(0, PAGE_SIZE).map((load) => load().then(itemOf)));
    const items = await nextItems();
    if (!isCurrent()) return;
    this.status.textContent = message;
    this.list.replaceChildren(...exact.map(itemOf), ...items);
    this.more.hidden = !waiting.length;
    this.more.onclick = async () => {
      const later = await nextItems();
      if (!isCurrent()) return;
      this.list.append(...later);
      later[0]?.querySelector("a").focus();
      this.more.hidden = !waiting.length;
    };
  }
}

export function verdict(query, found, total, noun) {
  const absent = found.isAbsentId ? `No case has the id “${query.trim()}”.` : "";
  return total ? `${absent} ${counted(total, noun)}`.trim() : absent || `No ${noun}s found.`;
}

export function debounced(action) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 60);
  };
}
