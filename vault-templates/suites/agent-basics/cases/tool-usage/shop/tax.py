from shop.legacy.misc import round_tax


def tax(cents):
    return round_tax(cents * 0.19)
