// The buttons of a record's page, and of a release's.

const pageUrl = () => location.origin + location.pathname;

// Files come from record.json: the page folds long lines and spells out invisible characters.
async function fileOf(button) {
  const { fbFile, name } = button.closest("[data-fb-file]").dataset;
  const response = await fetch(document.querySelector("[data-fb-record]").href);
  // Python writes NaN and Infinity into JSON, and a browser cannot read them.
  const text = (await response.text()).replace(/"(?:\\.|[^"\\])*"|NaN|-?Infinity/g, (token) =>
    token[0] === '"' ? token : "null",
  );
  const content = JSON.parse(fbFile).reduce((value, key) => value[key], JSON.parse(text));
  if (typeof content === "string") return { name, content };
  return { name, content: Uint8Array.from(atob(content.base64), (c) => c.charCodeAt(0)) };
}

async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  // A site on plain HTTP has no clipboard API.
  const area = Object.assign(document.createElement("textarea"), { value: text, className: "fb-unseen" });
  const focused = document.activeElement;
  focused.after(area);
  area.select();
  document.execCommand("copy");
  area.remove();
  focused.focus();
}

// The fence is longer than any run of backticks inside, and Markdown drops one space at each end.
function codeSpan(code) {
  const fence = "`".repeat(1 + Math.max(0, ...(code.match(/`+/g) ?? []).map((run) => run.length)));
  const pad = /^`|`$|^ .*\S.* $/.test(code) ? " " : "";
  return fence + pad + code + pad + fence;
}

function asMarkdown(element) {
  const pieces = [...element.childNodes].map((node) =>
    node.nodeName === "CODE"
      ? codeSpan(node.textContent)
      : node.textContent.replace(/[\\`*_[\]<>&|~#@!$]/g, "\\$&").replace(/\s+/g, " "),
  );
  return pieces.join("").trim();
}

function summary() {
  const part = (selector) => asMarkdown(document.querySelector(`.fb-page ${selector}`));
  const lines = [...document.querySelectorAll(".fb-scoreboard > li")].map((card) => {
    const [role, score, story] = ["a", "strong", "p"].map((name) => card.querySelector(name));
    const said = [score, story].filter(Boolean).map(asMarkdown);
    return `- **${role.textContent}**: ${said.join(". ")}`;
  });
  const badge = `![${part(".fb-status")}](${new URL("badge.svg", pageUrl())})`;
  if (document.querySelector(".fb-strip")) lines.unshift(`- ${part(".fb-glance p")}`);
  return [`[${part(".fb-id")}: ${part("h1")}](${pageUrl()}) ${badge}`, "", ...lines, ""].join("\n");
}

function releaseSummary() {
  const itemOf = (item) => {
    const link = item.querySelector("a");
    const title = document.createElement("span");
    title.append(...[...link.childNodes].slice(1).map((node) => node.cloneNode(true)));
    const notes = [...item.querySelectorAll(".fb-mending, .fb-status")].map(asMarkdown);
    return `- [${asMarkdown(title)}](<${link.href}>)${notes.length ? ` (${notes.join("; ")})` : ""}`;
  };
  const parts = [...document.querySelectorAll(".fb-page :is([data-fb-copied], h2:not(#upgrades))")].map((part) => {
    if (part.matches("h2")) return `### ${part.firstChild.textContent}`;
    return part.matches("ul") ? [...part.children].map(itemOf).join("\n") : asMarkdown(part);
  });
  return [`## [${asMarkdown(document.querySelector(".fb-page h1"))}](<${pageUrl()}>)`, ...parts].join("\n\n") + "\n";
}

const actions = {
  "copy-link": () => copy(pageUrl() + location.hash),
  "copy-markdown": () => copy(summary()),
  "copy-release": () => copy(releaseSummary()),
  "copy-file": async (button) => copy((await fileOf(button)).content),
  "download-file": async (button) => {
    const { name, content } = await fileOf(button);
    const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: name.split("/").pop() }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  },
};

// A site with no `site_url` cannot know its own address until it is read.
export function writeDownloads() {
  for (const line of document.querySelectorAll("[data-fb-fetch]:has(a)")) {
    line.textContent = `${line.dataset.fbFetch} '${line.querySelector("a").href.replaceAll("'", "%27")}'`;
  }
}

export function startActions() {
  document.addEventListener("click", async (event) => {
    const button = event.target.closest?.("[data-fb-action]");
    if (!button) return;
    let said = button.dataset.fbAction.startsWith("copy") ? "Copied" : "Downloaded";
    try {
      await actions[button.dataset.fbAction](button);
    } catch {
      said = "Failed";
    }
    button.dataset.said = document.querySelector("[data-fb-announce]").textContent = said;
    setTimeout(() => delete button.dataset.said, 1500);
  });
}
