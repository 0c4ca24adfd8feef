id: TEXT-1
title: Two tags that look identical do not match
category: Text
abstract: An é can be one code point or two, and lower-casing does not bring them together.
contract: >-
  Say whether two tags are the same, ignoring case and the way in which accents are encoded. The
  accents themselves count, and tags may be in any script.
root_cause: >-
  `==` compares code points, and `é` is either U+00E9 or `e` followed by U+0301. Besides, `lower()`
  leaves `ß` alone, although its upper case is `SS`.
failed_approach: >-
  Decompose the text and drop whatever is not ASCII, a common recipe for slugs. Both forms of `café`
  now match, but so do `résumé` and `resume`. Every tag in Chinese becomes empty and matches every
  other.
repair: >-
  Normalize, fold the case and normalize again. This is the Unicode Standard's canonical caseless
  match.
relevance: Keyboards, file systems and pasted text do not agree on which form to produce.
method: A constructed example. The checks spell combining marks as escapes, so no editor joins them.
limitations: >-
  It does not catch look-alikes from different scripts, or follow the Turkish rules for a dotless i.
provenance: {created_by: Faultbook, license: MIT}

entry: same_tag
checks:
  - {name: only the case differs, args: [Python, PYTHON], expected: true}
  - {name: different words, args: [cat, car], expected: false}
  - {name: one accent in two encodings, args: ["caf\u00e9", "cafe\u0301"], expected: true}
  - {name: a sharp s and its upper case, args: [Straße, STRASSE], expected: true}
  - {name: accents count, args: [résumé, resume], expected: false}
  - {name: different words in Chinese, args: [北京, 上海], expected: false}
  - {name: combining marks in another order, args: ["\u1fb4", "\u03b1\u0345\u0301"], expected: true}
