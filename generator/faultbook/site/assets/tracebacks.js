// Tell a pasted traceback's last line from the rest. A box of one line has dropped its line breaks.

const FRAME = /File "[^"]*", line \d+(?:, in (?:<\w+>|[a-z_]\w*(?=\s)))?/g;
// The surest first, since the frame's own line of code may have a class before a colon too.
const RAISED = [
  /(?:\w+\.)*(?<![a-z])[A-Z]\w*(?:Error|Exception|Warning|Exit|Interrupt|Iteration)(?::\s|\s*$)/,
  /(?:\w+\.)+(?:[A-Z]\w*|\w*error|timeout)(?::\s|\s*$)/,
  /(?<![a-z])(?!None|True|False)[A-Z]\w*[a-z]\w*(?::\s|\s*$)/,
];
const NAMED_ERROR = /(?:\w+\.)*\w*(?:Error|Exception):\s/g;
const PYTEST_ERROR = /(?<!\S)E {3,}/;

function errorWithNoFrame(text) {
  const isPasted = /\.py:\d+|Traceback \(/.test(text);
  return PYTEST_ERROR.exec(text) ?? (isPasted && [...text.matchAll(NAMED_ERROR)].at(-1));
}

// Give the `error` and the `frames` before it, or nothing if the text is no traceback.
export function splitTraceback(text) {
  const lastFrame = [...text.matchAll(FRAME)].at(-1);
  const from = lastFrame ? lastFrame.index + lastFrame[0].length : 0;
  const tail = text.slice(from);
  const found = lastFrame ? RAISED.map((pattern) => pattern.exec(tail)).find(Boolean) : errorWithNoFrame(text);
  if (!found) return;
  const frames = text.slice(0, from + found.index).replace(/Traceback \(most recent call last\):|File (?=")|, line \d+(, in)?/g, " ");
  // The further lines of a message, such as pytest's explanation, are indented.
  const [error, ...more] = tail.slice(found.index).replace(PYTEST_ERROR, "").split(/\n|\s{2,}/);
  return { error, frames: `${more.join(" ")} ${frames}` };
}
