import codecs


def decode_stream(chunks):
    """Yield the text of a UTF-8 stream as its chunks arrive."""
    decoder = codecs.getincrementaldecoder("utf-8")()
    for chunk in chunks:
        yield decoder.decode(chunk)
    decoder.decode(b"", final=True)
