import math


def yearly_return(returns):
    """Return the average growth per year, as a fraction."""
    growth = math.prod(1 + rate for rate in returns)
    return growth ** (1 / len(returns)) - 1
