import ownerless


def check_values():
    return ownerless.values()
