def busy_periods(meetings):
    """Merge [start, end] meetings into the periods that they cover."""
    periods = []
    for meeting in sorted(meetings):
        if periods and meeting[0] <= periods[-1][1]:
            periods[-1][1] = max(periods[-1][1], meeting[1])
        else:
            periods.append(list(meeting))
    return periods
