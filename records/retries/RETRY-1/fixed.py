from gateway import Gateway

TRIES = 3
gateway = Gateway()


async def pay(account, cents):
    """Charge an account, and try again if the gateway does not answer."""
    key = gateway.new_key()
    for tries_left in reversed(range(TRIES)):
        try:
            return await gateway.charge(key, account, cents)
        except TimeoutError:
            if not tries_left:
                raise
