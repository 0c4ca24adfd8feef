def solve(cents, people):
    """Split a bill into one share for each person."""
    shares = [cents // people] * people
    shares[0] += cents % people
    return shares
