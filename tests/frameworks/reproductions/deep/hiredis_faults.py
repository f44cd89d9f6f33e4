import hiredis
from showing import fail, repeat, replace_twice, special


def replaced_error_class():
    reader = hiredis.Reader()
    replace_twice(lambda value: reader.__init__(replyError=value))


def buffer_is_refused():
    repeat(lambda: hiredis.pack_command(("SET", 1.5, special(b"a", __buffer__=fail))))


def huge_offset():
    hiredis.Reader().feed(b"+ok\r\n", 2**63 - 1, 5)
