from copy import deepcopy

DEFAULTS = {"timeout": 30, "headers": {"Accept": "application/json"}}


def request_options(timeout=None, headers=()):
    """Return the defaults, with one request's overrides."""
    options = deepcopy(DEFAULTS)
    if timeout is not None:
        options["timeout"] = timeout
    options["headers"].update(headers)
    return options
