id: PARSE-1
title: A comma in an address shifts every later column
category: Parsing
abstract: Splitting CSV on commas works until a field contains one.
contract: >-
  Parse CSV text into rows of fields. A field in double quotes may contain commas, line breaks and
  doubled quotes, and keeps them all, with each doubled quote read as one.
root_cause: "`split` knows nothing of quoting, so it cuts at commas and line breaks inside a field."
failed_approach: >-
  Hand `text.splitlines()` to `csv.reader`. Commas and quotes now work, and the reader even joins a
  field that spans two lines. But the line break has already been thrown away, so the two lines run
  together.
repair: >-
  Give the reader the text with its line endings, through `io.StringIO(text, newline="")`. For a
  file, that is `open(path, newline="")`.
relevance: Addresses, product names and comments all gain commas and line breaks in time.
method: A constructed example. One check reads `orders.csv`, a small export with made-up addresses.
provenance: {created_by: Faultbook, license: MIT}

entry: parse_csv
setup: from pathlib import Path
checks:
  - {name: plain fields, input: "id,item\nA1,lamp\n", expected: [[id, item], [A1, lamp]]}
  - {name: empty fields, input: "A1,,", expected: [[A1, "", ""]]}
  - {name: a quoted comma, input: 'A1,"Flat 2, Mill Lane"', expected: [[A1, "Flat 2, Mill Lane"]]}
  - {name: a doubled quote, input: 'A1,"24"" monitor"', expected: [[A1, '24" monitor']]}
  - name: a line break inside a field
    input: "A1,\"Unit 7\nHarbour Road\""
    expected: [[A1, "Unit 7\nHarbour Road"]]
  - name: every kind of line ending
    input: "A1\r\nA2\rA3\n"
    expected: [[A1], [A2], [A3]]
  - name: the last column of an export
    call: |
      rows = parse_csv(Path("orders.csv").read_text(encoding="utf-8"))
      [row[3] for row in rows]
    expected: [total, "24.00", "189.00", "7.50"]
