"""One record -> evidence: its subject put to its harnesses. It knows nothing of the site."""
