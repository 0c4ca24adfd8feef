id: TEXT-2
title: Text cut to the limit is still too long for its field
category: Text
abstract: The field holds a number of bytes, and the slice counts characters.
contract: >-
  Return the longest prefix of the text whose UTF-8 encoding takes at most `limit` bytes. Never
  split a code point.
root_cause: A slice of a `str` counts code points, and each takes from one to four bytes in UTF-8.
failed_approach: >-
  Slice the bytes, and decode with `errors="replace"` so that a cut inside a character cannot raise.
  The stump becomes U+FFFD, which was never in the text and takes three bytes itself, so the result
  can be over the limit again.
repair: >-
  Slice the bytes and decode with `errors="ignore"`. The bytes were valid a moment ago, so the only
  thing that can be dropped is the unfinished last character.
relevance: File names, index keys and message headers are commonly limited in bytes.
method: A constructed example, with cuts before, inside and after characters of every width.
limitations: >-
  A cut can still fall between a letter and its combining accent, or inside a joined emoji.
evaluation_group: bytes-and-characters
provenance: {created_by: Faultbook, license: MIT}

entry: truncate
checks:
  - {name: plain ASCII, args: [invoice, 3], expected: inv}
  - {name: fits exactly, args: [café, 5], expected: café}
  - {name: the cut is inside a two-byte letter, args: [café, 4], expected: caf}
  - {name: the cut is between three-byte characters, args: [日本語, 6], expected: 日本}
  - {name: the cut is inside an emoji, args: [ok👍, 5], expected: ok}
  - {name: no room at all, args: [café, 0], expected: ""}
