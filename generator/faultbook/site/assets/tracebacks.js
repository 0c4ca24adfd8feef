// Tell a pasted traceback's last line from the rest. A box of one line has dropped its line breaks.

const FRAME = /File "[^"]*", line \d+(?:, in (?:<\w+>|[a-z_]\w*(?=\s)))?/g;
const RAISED = /(?:\w+\.)*(?<![a-z])(?!None|True|False)[A-Z]\w*[a-z]\w*(?::\s|\s*$)/;
const NAMED_ERROR = /(?:\w+\.)*\w*(?:Error|Exception):\s/g;
const PYTEST_ERROR = /(?<!\S)E {3,}/;

// Give the `error` and the `frames` before it, or nothing if the text is no traceback.
export function splitTraceback(text) {
  const lastFrame = [...text.matchAll(FRAME)].at(-1);
  const from = lastFrame ? lastFrame.index + lastFrame[0].length : 0;
  const tail = text.slice(from);
  const found = lastFrame ? RAISED.exec(tail) : (PYTEST_ERROR.exec(tail) ?? (/\.py:\d+|Traceback \(/.test(text) && [...tail.matchAll(NAMED_ERROR)].at(-1)));
  if (!found) return;
  const frames = text.slice(0, from + found.index).replace(/Traceback \(most recent call last\):|File (?=")|, line \d+(, in)?/g, " ");
  // The further lines of a message, such as pytest's explanation, are indented.
  const [error, ...more] = tail.slice(found.index).replace(PYTEST_ERROR, "").split(/\n|\s{2,}/);
  return { error, frames: `${more.join(" ")} ${frames}` };
}
