"""Evidence -> text, JSON, JUnit, GitHub annotations and gradebooks. Every report streams."""
