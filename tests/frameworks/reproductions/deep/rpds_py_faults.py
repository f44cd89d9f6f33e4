import rpds
from showing import keeps_a_cycle


def cycle():
    return keeps_a_cycle(lambda member: rpds.HashTrieMap({"key": member}))
