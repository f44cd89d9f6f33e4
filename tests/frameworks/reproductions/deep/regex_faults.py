import copyreg

import regex
from showing import keeps_a_cycle, leaks, special


def template_of_another_type():
    match = regex.match("a", "a")
    return leaks(lambda: match.expand(object()))


def cycle_through_a_pattern():
    def split(member):
        text = special("text")
        text.member = member
        return regex.compile("x").splititer(text)

    return keeps_a_cycle(split)


def empty_code():
    make, (pattern, flags, _, *rest) = copyreg.dispatch_table[regex.Pattern](regex.compile("a"))
    make(pattern, flags, [], *rest)
