"""What every layer may use. The records' interpreter loads this file, so it imports nothing."""
