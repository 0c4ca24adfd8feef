import csv
import io


def parse_csv(text):
    """Return the rows of a CSV document as lists of fields."""
    return list(csv.reader(io.StringIO(text, newline="")))
