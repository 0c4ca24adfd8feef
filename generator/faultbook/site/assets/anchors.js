// An anchor opens the folds that hide it, and printing opens those that hold the evidence.

export function revealAnchor() {
  const target = document.getElementById(location.hash.slice(1));
  document.querySelector(".fb-target")?.classList.remove("fb-target");
  if (!target?.closest(".fb-page")) return;
  target.classList.add("fb-target"); // instant navigation can lose `:target`
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  target.scrollIntoView();
}

export function startAnchors() {
  addEventListener("hashchange", revealAnchor);
  // No hashchange comes when the link is to the current anchor, or under instant navigation.
  document.addEventListener("click", (event) => {
    if (event.target.closest?.('.fb-page a[href*="#"]')) setTimeout(revealAnchor);
  });
  let opened = [];
  addEventListener("beforeprint", () => {
    opened = [...document.querySelectorAll(".fb-panel:not([open]), .fb-fold:not([open]), .fb-traceback:not([open])")];
    for (const fold of opened) fold.open = true;
  });
  addEventListener("afterprint", () => {
    for (const fold of opened) fold.open = false;
  });
}
