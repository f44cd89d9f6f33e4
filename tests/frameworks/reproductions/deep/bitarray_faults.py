from bitarray import bitarray, decodetree
from showing import keeps_a_cycle, special


def item_empties_the_array():
    bits = bitarray(100)
    bits += special((1, 0), __getitem__=lambda *_: bits.clear() or 1)


def least_step():
    bitarray("10011").count(0, 5, 0, -(2**63))


def cycle_through_an_iterator():
    return keeps_a_cycle(lambda member: bitarray("0").decode({member: bitarray("0")}))


def cycle_through_a_tree():
    return keeps_a_cycle(lambda member: decodetree({member: bitarray("0")}))
