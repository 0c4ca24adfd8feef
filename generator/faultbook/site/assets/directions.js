// Keep the quoted items of some code in order, as site/pages/directions.py does.

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const BEFORE_CLOSING_QUOTE = new RegExp(`(?=["'](?!${RIGHT_TO_LEFT.source}))`, "u");

export function inReadingOrder(text) {
  if (!RIGHT_TO_LEFT.test(text)) return [text];
  const turn = () => Object.assign(document.createElement("span"), { className: "fb-turn" });
  return text.split(BEFORE_CLOSING_QUOTE).flatMap((piece) => [turn(), piece]);
}
