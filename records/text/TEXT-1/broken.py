def key(tag):
    return tag.lower()


def same_tag(first, second):
    """Say whether two spellings name the same tag."""
    return key(first) == key(second)
