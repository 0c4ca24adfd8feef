id: RETRY-1
title: A retried payment is charged twice
category: Retries
abstract: A time-out means that no answer came. It does not mean that nothing happened.
contract: >-
  Charge an account once for each call, and return the receipt. Try up to three times, and then let
  the `TimeoutError` through. The gateway answers a key that it has seen with the earlier receipt,
  and does not charge again.
root_cause: >-
  Every try gets a new idempotency key. When the charge went through and only the reply was lost,
  the gateway takes the retry for a second payment.
failed_approach: >-
  Build the key from the account and the amount. Retries are now safe, but a customer who buys the
  same thing twice is charged only once.
repair: Make one key for each payment, before the loop, and send it with every try.
relevance: The same goes for any request with an effect, such as sending mail or placing an order.
method: >-
  A constructed example. `gateway.py` is a fake that loses requests or replies on demand, and its
  keys come from a counter in place of random UUIDs.
limitations: The key lives in memory. To survive a restart, it must be stored with the order.
provenance: {created_by: Faultbook, license: MIT}

entry: pay
checks:
  - {name: nothing is lost, args: [acct-1, 500], expected: receipt-1}
  - name: the request is lost
    call: |
      gateway.lose("request")
      await pay("acct-1", 500)
      gateway.charges
    expected: [[acct-1, 500]]
  - name: the reply is lost
    call: |
      gateway.lose("reply")
      await pay("acct-1", 500)
      gateway.charges
    expected: [[acct-1, 500]]
  - name: the third try gets the first receipt
    call: |
      gateway.lose("reply", "reply")
      await pay("acct-1", 500)
    expected: receipt-1
  - name: two purchases at the same price
    call: |
      await pay("acct-1", 500)
      await pay("acct-1", 500)
      gateway.charges
    expected: [[acct-1, 500], [acct-1, 500]]
  - name: gives up after three tries
    call: |
      gateway.lose("request", "request", "request")
      await pay("acct-1", 500)
    raises: TimeoutError
