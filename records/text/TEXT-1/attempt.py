from unicodedata import normalize


def key(tag):
    return normalize("NFKD", tag).encode("ascii", "ignore").lower()


def same_tag(first, second):
    """Say whether two spellings name the same tag."""
    return key(first) == key(second)
