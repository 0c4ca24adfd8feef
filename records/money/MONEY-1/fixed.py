def solve(cents, people):
    """Split a bill into one share for each person."""
    shares = [cents // people] * people
    for person in range(cents % people):
        shares[person] += 1
    return shares
