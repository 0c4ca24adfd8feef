def solve(cents, people):
    """Split a bill into one share for each person."""
    shares = [cents // people] * people
    return shares
