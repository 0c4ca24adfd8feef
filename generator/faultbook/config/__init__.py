"""The options of mkdocs.yml."""
