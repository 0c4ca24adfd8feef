import csv


def parse_csv(text):
    """Return the rows of a CSV document as lists of fields."""
    return list(csv.reader(text.splitlines()))
