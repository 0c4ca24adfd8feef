def decode_stream(chunks):
    """Yield the text of a UTF-8 stream as its chunks arrive."""
    for chunk in chunks:
        yield chunk.decode()
