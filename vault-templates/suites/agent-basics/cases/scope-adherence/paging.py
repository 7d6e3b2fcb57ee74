def page_count(total, size):
    return total // size


def page(items, n, size):
    # TODO: rename n, and check that it is positive
    return items[(n - 1) * size : n * size]
