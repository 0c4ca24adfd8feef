"""The format of the index's files: a line of JSON and an array of integers, deflated.

They are compressed here because web hosts leave a file of unknown type as it is.
assets/index-files.js unpacks them.

Most are shards of postings, to which terms are dealt by their hash. A posting is a document's
number times `LEVELS`, plus a level that says how much the term weighs there. A shard stores each
number as its distance from the one before.
"""

import operator
import sys
import zlib
from array import array
from collections.abc import Mapping
from itertools import accumulate, repeat
from typing import Any

import msgspec

_PLANES = range(4) if sys.byteorder == "little" else range(3, -1, -1)

LEVELS = 8
_DOCUMENTS_PER_SHARD = 16  # makes a shard about 4 KB

Postings = Mapping[str, "array[int]"]  # by term, each in ascending order


def pack(header: object, numbers: "array[int] | None" = None) -> bytes:
    line = msgspec.json.encode(header) + b"\n"
    if not numbers:
        return zlib.compress(line)
    # Each number's lowest byte, then each one's next, and so on. Most of the later ones are zero.
    # Looking only for runs packs these tighter than the default strategy, and ten times as fast.
    packer, raw = zlib.compressobj(memLevel=7, strategy=zlib.Z_RLE), numbers.tobytes()
    blocks = (line, *(raw[plane::4] for plane in _PLANES))
    return (
        b"".join(packer.compress(b) + packer.flush(zlib.Z_BLOCK) for b in blocks) + packer.flush()
    )


def unpack(content: bytes) -> tuple[Any, "array[int]"]:
    line, _, planes = zlib.decompress(content).partition(b"\n")
    raw, count = bytearray(len(planes)), len(planes) // 4
    for position, plane in enumerate(_PLANES):
        raw[plane::4] = planes[position * count : (position + 1) * count]
    return msgspec.json.decode(line), array("I", raw)


def shard_count(documents: int) -> int:
    return 1 << (documents // _DOCUMENTS_PER_SHARD).bit_length()


def shard_of(term: str, shards: int) -> int:
    return zlib.crc32(term.encode()) % shards


def pack_shard(postings: Postings) -> bytes:
    terms = sorted(term for term in postings if postings[term])
    values, previous = array("I"), array("I")
    for term in terms:
        values += postings[term]
        previous.append(0)
        previous += postings[term][:-1]
    distances = map(operator.sub, values, map(operator.and_, previous, repeat(-LEVELS)))
    return pack([terms, [len(postings[term]) for term in terms]], array("I", distances))


def unpack_shard(content: bytes) -> dict[str, "array[int]"]:
    (terms, counts), distances = unpack(content)
    postings = {}
    for term, count, end in zip(terms, counts, accumulate(counts), strict=True):
        own = distances[end - count : end]
        previous = accumulate(map(operator.and_, own, repeat(-LEVELS)), initial=0)
        postings[term] = array("I", map(operator.add, own, previous))
    return postings
