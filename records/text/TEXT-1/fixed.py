from unicodedata import normalize


def key(tag):
    return normalize("NFD", normalize("NFD", tag).casefold())


def same_tag(first, second):
    """Say whether two spellings name the same tag."""
    return key(first) == key(second)
