def round_tax(cents):
    return int(cents + 0.5)
