// A page holds each run of code once. This copies it to where else it belongs, and links the line numbers.

function copyOfLine(id) {
  const line = document.getElementById(id).cloneNode(true);
  line.removeAttribute("id");
  line.removeAttribute("class");
  line.querySelector(".fb-line-link")?.remove();
  return line;
}

// Where a link such as "#broken-L7" leads: the listing's prefix, and the line's number.
function placeOf(link) {
  const [, prefix, number] = link.hash.match(/^#(.*L)(\d+)$/);
  return [prefix, Number(number)];
}

function fillShared(note) {
  const [prefix, first] = placeOf(note.querySelector("a"));
  const lines = document.createDocumentFragment();
  note.querySelectorAll("[id]").forEach((anchor, index) => {
    lines.append(Object.assign(copyOfLine(prefix + (first + index)), { id: anchor.id, className: "fb-copied" }));
    anchor.remove();
  });
  note.classList.add("fb-filled"); // it stays, to be printed instead of the lines
  note.after(lines);
}

const fetching = new WeakMap();

// Bring in the listings that were too long for the page. If that fails, their links remain.
export async function fetchListings() {
  const links = [...document.querySelectorAll("[data-fb-apart] a")];
  if (!links.length) return;
  const load = async () => {
    const response = await fetch(links[0].href);
    const apart = new DOMParser().parseFromString(await response.text(), "text/html");
    const listings = links.map((link) => apart.querySelector(`${link.hash} .fb-listing`));
    if (listings.includes(null)) throw new Error(`${response.url} lacks a listing`);
    links.forEach((link, i) => link.parentElement.replaceWith(listings[i]));
    prepareListings();
  };
  if (!fetching.has(links[0])) fetching.set(links[0], load().catch(() => fetching.delete(links[0])));
  await fetching.get(links[0]);
}

function fillContext(fold) {
  const link = fold.querySelector(":scope > a");
  if (!link || !document.getElementById(link.hash.slice(1))) return;
  const [prefix, first] = placeOf(link);
  for (let number = first; number < first + Number(fold.dataset.lines); number++) {
    fold.appendChild(copyOfLine(prefix + number)).dataset.line = number;
  }
  link.remove();
}

// A listing or a diff is one stop for Tab, and the arrow keys move between its lines.
function linkLines(listing) {
  listing.querySelectorAll(":scope > :is(div, ins, del)[id]").forEach((line, index) => {
    const link = Object.assign(document.createElement("a"), { href: `#${line.id}`, className: "fb-line-link" });
    link.tabIndex = index ? -1 : 0;
    link.setAttribute("aria-label", `${line.matches("del") ? "Removed line" : "Line"} ${line.dataset.line ?? index + 1}`);
    line.prepend(link);
  });
}

function moveBetweenLines(event) {
  if (!event.target.matches?.(".fb-line-link") || event.altKey || event.ctrlKey || event.metaKey) return;
  const links = [...event.target.closest(".fb-code").querySelectorAll(".fb-line-link")];
  const at = links.indexOf(event.target);
  const next = links[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: links.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  for (const link of links) link.tabIndex = link === next ? 0 : -1;
  next.focus();
}

export function prepareListings() {
  document.querySelectorAll(".fb-shared:not(.fb-filled)").forEach(fillShared);
  document.querySelectorAll(".fb-code:not(:has(.fb-line-link))").forEach(linkLines);
}

async function fillFold({ target: fold }) {
  if (!fold.open || !fold.matches(".fb-context, :has(> [data-fb-apart])")) return;
  await fetchListings();
  if (fold.matches(".fb-context")) fillContext(fold);
}

export function startListings() {
  document.addEventListener("keydown", moveBetweenLines);
  // `toggle` does not bubble.
  document.addEventListener("toggle", fillFold, true);
}
