id: TEXT-3
title: Valid UTF-8 fails to decode when it arrives in chunks
category: Text
abstract: A read can end in the middle of a character, and neither half is valid by itself.
contract: >-
  Decode a stream of UTF-8 chunks, yielding text as it arrives. Where the chunks are cut makes no
  difference to the joined text. Invalid or unfinished input raises `UnicodeDecodeError`.
root_cause: Each chunk is decoded alone, though a character's bytes can lie in several of them.
failed_approach: >-
  Pass `errors="ignore"`. The exception goes away, and so does every character that straddles a
  boundary. Corrupt input, which used to be reported, now passes in silence.
repair: >-
  Use an incremental decoder, which keeps an unfinished character until the next chunk. Tell it when
  the stream ends, so that it can complain about what is left.
relevance: Small test inputs arrive in one read. Sockets and pipes cut large ones anywhere.
method: A constructed example. The chunks are fixed, in place of reads from a socket.
evaluation_group: bytes-and-characters
provenance: {created_by: Faultbook, license: MIT}

entry: decode_stream
setup: |
  def read(*chunks):
      return "".join(decode_stream(chunks))
checks:
  - name: cut between characters
    call: read(b"caf", b"\xc3\xa9")
    expected: café
  - name: cut inside a character
    call: read(b"caf\xc3", b"\xa9 noir")
    expected: café noir
  - name: an emoji, one byte at a time
    call: read(b"\xf0", b"\x9f", b"\x91", b"\x8d")
    expected: 👍
  - name: an invalid byte
    call: read(b"caf\xff")
    raises: UnicodeDecodeError
  - name: the stream ends inside a character
    call: read(b"caf\xc3")
    raises: UnicodeDecodeError
  - name: yields before the stream ends
    call: next(decode_stream([b"first", b"second"]))
    expected: first
