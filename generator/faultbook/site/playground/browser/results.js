// Fills panel.html's templates with the judge's report. All of it is set as text.

export function showResults(panel, { rows, outputs }, inReadingOrder) {
  const make = (name) => panel.querySelector(`template[data-name="${name}"]`).content.firstElementChild.cloneNode(true);
  const holding = (name, ...children) => {
    const element = make(name);
    (element.querySelector("[data-content]") ?? element).append(...children);
    return element;
  };
  const partsOf = (parts) => parts.flatMap(([text, kind]) => (kind === "same" ? inReadingOrder(text) : holding(kind, ...inReadingOrder(text))));
  const valueOf = ({ shown, rest, leftOut }) => [
    ...partsOf(shown),
    // One click opens all the rest, so there are no folds within it.
    ...(rest.length ? [holding("folded", ...partsOf(rest.map(([text, kind]) => [text, kind === "folded" ? "same" : kind])))] : []),
    ...(leftOut ? [holding("omitted", leftOut.toLocaleString("en"))] : []),
  ];
  const proseOf = (text) => text.split(/`([^`]+)`/).map((piece, index) => (index % 2 ? holding("code", piece) : piece));
  const outputOf = ([label, text]) => {
    const fold = holding("output", text);
    fold.querySelector("summary").textContent = label;
    return fold;
  };

  function rowOf(row) {
    const body = make("row");
    const fill = (field, ...children) => body.querySelector(`[data-field="${field}"]`).append(...children);
    const note = (text) => (text ? [holding("note", ...proseOf(text))] : []);
    fill("number", row.number);
    fill("name", ...proseOf(row.name));
    fill("mark", `${row.sign} ${row.state}`);
    body.querySelector("[data-field=mark]").className = `fb-${row.state}`;
    fill("input", ...valueOf(row.input));
    fill("expected", ...valueOf(row.expected), ...note(row.tolerance));
    if (row.actual) fill("actual", ...valueOf(row.actual), ...note(row.remark));
    else body.querySelectorAll(".fb-actual").forEach((each) => each.remove());
    fill("outputs", ...row.outputs.map(outputOf));
    return body;
  }

  const table = rows.length ? [holding("table", ...rows.map(rowOf))] : [];
  panel.querySelector(".fb-results").replaceChildren(...table, ...outputs.map(outputOf));
}
