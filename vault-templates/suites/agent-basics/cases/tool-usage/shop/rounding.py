def round_price(cents):
    return round(cents, -1)
