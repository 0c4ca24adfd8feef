def parse_csv(text):
    """Return the rows of a CSV document as lists of fields."""
    return [line.split(",") for line in text.splitlines()]
