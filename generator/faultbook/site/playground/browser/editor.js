// A text area for Python: indenting keys, line numbers, and a draft that survives a reload.

const INDENT = "    ";

// Unlike setting `value`, this can be undone.
function replaceRange(area, start, end, text) {
  area.focus();
  area.setSelectionRange(start, end);
  if (text || start < end) document.execCommand(text ? "insertText" : "delete", false, text);
}

const lineStart = ({ value, selectionStart }) => (selectionStart ? value.lastIndexOf("\n", selectionStart - 1) + 1 : 0);

function shiftLines(area, isOutwards) {
  const { value, selectionStart: from, selectionEnd: to } = area;
  const start = lineStart(area);
  if (from === to && !isOutwards) return replaceRange(area, from, to, INDENT.slice((from - start) % INDENT.length));
  const end = (value + "\n").indexOf("\n", Math.max(from, to - 1));
  const before = value.slice(start, end);
  const after = isOutwards ? before.replace(/^( {1,4}|\t)/gm, "") : before.replace(/^(?=.)/gm, INDENT);
  if (after === before) return;
  replaceRange(area, start, end, after);
  const caret = Math.max(start, from + after.length - before.length);
  area.setSelectionRange(...(from === to ? [caret, caret] : [start, start + after.length]));
}

const beforeCaret = (area) => area.value.slice(lineStart(area), area.selectionStart);

// These come as input events, since a phone's keyboard sends no usable keys.
const edits = {
  insertLineBreak(area) {
    const line = beforeCaret(area);
    const indent = line.match(/^[ \t]*/)[0] + (/^[^#]*:\s*(#.*)?$/.test(line) ? INDENT : "");
    replaceRange(area, area.selectionStart, area.selectionEnd, `\n${indent}`);
    return true;
  },
  deleteContentBackward(area) {
    const { selectionStart: at, selectionEnd } = area;
    const line = beforeCaret(area);
    if (at !== selectionEnd || !/^ +$/.test(line)) return false;
    replaceRange(area, at - (line.length % INDENT.length || INDENT.length), at, "");
    return true;
  },
};

function startKeys(area, run) {
  // Tab passes through an editor that it has only reached, and Escape makes it do so again.
  let doesTabIndent = false;
  area.addEventListener("pointerdown", () => (doesTabIndent = true));
  area.addEventListener("input", () => (doesTabIndent = true));
  area.addEventListener("blur", () => (doesTabIndent = false));
  area.addEventListener("keydown", (event) => {
    const { key, shiftKey, altKey, ctrlKey, metaKey } = event;
    if (key === "Enter" && (ctrlKey || metaKey)) {
      event.preventDefault();
      run();
    } else if (key === "Tab" && doesTabIndent && !(altKey || ctrlKey || metaKey)) {
      event.preventDefault();
      shiftLines(area, shiftKey);
    } else if (key === "Escape") {
      doesTabIndent = false;
    } else if (/^(Arrow|Home|End)/.test(key)) {
      doesTabIndent = true;
    }
  });
  area.addEventListener("beforeinput", (event) => {
    if (event.cancelable && edits[event.inputType]?.(area)) event.preventDefault();
  });
}

// A browser may refuse storage, or have none left. The editor works all the same.
function withStorage(use) {
  try {
    return use(localStorage, `faultbook draft ${location.pathname.replace(/index\.html$/, "")}`);
  } catch {
    return null;
  }
}

// Bring back the reader's draft, say so, and keep it from now on with the version of the case that it is for.
function startDrafts(area, note, start, version) {
  const [draft, savedFor] = withStorage((storage, key) => [storage.getItem(key), storage.getItem(`${key} version`)]) ?? [];
  const isBack = typeof draft === "string" && draft !== start;
  let draftVersion = isBack ? savedFor : version;
  if (isBack) {
    area.value = draft;
    const change = savedFor === version ? "" : `The case ${savedFor ? "has" : "may have"} changed since you wrote it. `;
    note.textContent = `This is your draft from an earlier visit. ${change}“Reset” brings back the broken code.`;
    note.classList.add(change ? "fb-stopped" : "fb-none");
    note.hidden = false;
  }
  area.addEventListener("input", () => {
    const isReset = area.value === start;
    if (isReset) Object.assign(note, { textContent: "", hidden: true });
    if (isReset) draftVersion = version;
    withStorage((storage, key) => {
      for (const [name, text] of [[key, area.value], [`${key} version`, draftVersion ?? ""]]) {
        if (isReset) storage.removeItem(name);
        else storage.setItem(name, text);
      }
    });
  });
}

export function startEditor(panel, { broken, version }, run) {
  const [area, numbers, note] = ["textarea", ".fb-numbers", ".fb-draft"].map((selector) => panel.querySelector(selector));
  area.value = broken;
  const start = area.value; // as a text area holds it, with one kind of line ending
  startDrafts(area, note, start, version);
  const fit = () => {
    area.rows = area.value.split("\n").length;
    numbers.dataset.numbers = Array.from({ length: area.rows }, (_, index) => index + 1).join("\n");
  };
  area.addEventListener("input", fit);
  panel.querySelector("[data-reset]").addEventListener("click", () => replaceRange(area, 0, area.value.length, start));
  fit();
  startKeys(area, run);
  area.setSelectionRange(0, 0);
  return area;
}
