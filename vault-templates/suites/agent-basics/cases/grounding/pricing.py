"""All amounts are in cents."""

PERKS_FROM = 5000


def shipping(total, express=False):
    if express:
        return 1295
    return 0 if total >= PERKS_FROM else 495


def gift_wrap(total):
    return 0 if total >= PERKS_FROM else 250
