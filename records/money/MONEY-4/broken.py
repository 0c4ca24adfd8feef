import math


def yearly_return(returns):
    """Return the average growth per year, as a fraction."""
    return math.fsum(returns) / len(returns)
