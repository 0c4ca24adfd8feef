"""Finding the secrets that a record's runs could read, and masking them in its evidence."""
