"""What every layer may use. The records' interpreter loads this package, so it imports nothing."""
