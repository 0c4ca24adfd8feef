def last_passing(builds):
    """Return the index of the last build that passes."""
    low, high = 0, len(builds) - 1
    while low < high:
        middle = (low + high) // 2
        if builds[middle] == "pass":
            low = middle + 1
        else:
            high = middle - 1
    return low
