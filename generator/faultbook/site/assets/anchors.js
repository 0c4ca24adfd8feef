// An anchor opens the folds that hide it, and printing and copying open those that hold the evidence.
import { fetchListings, prepareListings, startListings } from "./listings.js";

export async function revealAnchor() {
  prepareListings();
  if (/L\d+$/.test(location.hash) && !document.getElementById(location.hash.slice(1))) await fetchListings();
  const target = document.getElementById(location.hash.slice(1));
  document.querySelector(".fb-target")?.classList.remove("fb-target");
  if (!target?.closest(".fb-page")) return;
  target.classList.add("fb-target"); // instant navigation can lose `:target`
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target.scrollIntoView();
}

// The browser reads the selection after the copy event, so what it copies is then the whole value.
function openSelectedFolds() {
  const selection = getSelection();
  if (selection.isCollapsed) return;
  const range = selection.getRangeAt(0).cloneRange();
  // A closed fold has nothing to select, so a selection that runs over one at a line's end stops short of it.
  const { endContainer: end, endOffset } = range;
  const next = endOffset === end.length && end.nextSibling;
  if (next?.matches?.(".fb-fold:not([open])") && !next.nextSibling) range.setEndAfter(next);
  const closed = [...document.querySelectorAll(".fb-fold:not([open]), .fb-long:not([open])")];
  const selected = closed.filter((fold) => range.intersectsNode(fold));
  if (!selected.length) return;
  for (const fold of selected) fold.open = true;
  if (selected.at(-1).contains(end)) range.setEndAfter(selected.at(-1));
  selection.removeAllRanges();
  selection.addRange(range);
}

export function startAnchors() {
  startListings();
  addEventListener("hashchange", revealAnchor);
  // No hashchange comes when the link is to the current anchor, or under instant navigation.
  document.addEventListener("click", (event) => {
    if (event.target.closest?.('.fb-page a[href*="#"]')) setTimeout(revealAnchor);
  });
  document.addEventListener("copy", openSelectedFolds);
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll(".fb-panel:not([open]), .fb-fold:not([open]), .fb-traceback:not([open]), .fb-rest:not([open])")];
    for (const fold of opened) fold.open = true;
  });
  addEventListener("afterprint", () => {
    for (const fold of opened) fold.open = false;
  });
}
