import erfa
from showing import raises_system_error


def no_leap_seconds():
    return raises_system_error(lambda: erfa.ufunc.set_leap_seconds(erfa.leap_seconds.get()[:0]))
