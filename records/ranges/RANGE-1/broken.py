def busy_periods(meetings):
    """Merge [start, end] meetings into the periods that they cover."""
    periods = []
    meetings.sort()
    for meeting in meetings:
        if periods and meeting[0] <= periods[-1][1]:
            periods[-1][1] = max(periods[-1][1], meeting[1])
        else:
            periods.append(meeting)
    return periods
