"""Files <-> typed records: formats, hashes and limits."""
