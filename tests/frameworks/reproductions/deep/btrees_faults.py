from BTrees.OOBTree import OOBTree, OOBucket, OOSet
from showing import fail, leaks, raises_system_error, replace_twice, special


def comparison_empties_it():
    bucket = OOBucket({1: 1, 2: 2, 3: 3})
    key = special(5, __gt__=lambda *_: bucket.clear() or True)
    return key in bucket


def iteration_is_refused():
    OOBTree().update(special([], __iter__=fail))


def state_without_children():
    OOBTree().__setstate__(((),))


def refused_child():
    return leaks(lambda: OOBTree().__setstate__(((OOBucket(), 1, "no bucket"),)))


def replaced_value():
    bucket = OOBucket()
    replace_twice(lambda value: bucket.update({"key": value}))


def finalizer_fills_it():
    bucket = OOBucket({20: 0, 58: 0})
    bucket[special(36, __del__=lambda _: (bucket.update({36: 0}), bucket.clear()))] = 0
    bucket.clear()


def iterator_raises():
    return raises_system_error(lambda: OOSet().update(map(fail, [1])))


def intersection_with_no_iterable():
    return leaks(lambda: OOSet().__iand__(object()))


def set_operators():
    return leaks(lambda: OOSet([1]) - OOSet([2]))


def iteration_in_a_finalizer():
    tree = OOBTree()
    tree[special(1, __del__=lambda _: list(tree))] = 0
    tree.clear()
