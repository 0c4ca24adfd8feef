"""The parts of the plugin that know MkDocs and Material. Another host would replace these."""
