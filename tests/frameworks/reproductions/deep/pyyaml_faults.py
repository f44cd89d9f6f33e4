import io

from showing import leaks, repeat, replace_twice
from yaml import _yaml


def parser_by_new_alone():
    _yaml.CParser.__new__(_yaml.CParser).raw_scan()


def emitter_by_new_alone():
    emitter = _yaml.CEmitter.__new__(_yaml.CEmitter)
    repeat(emitter.close, 1)
    repeat(emitter.close, 1)


def init_within_init():
    emitter = _yaml.CEmitter(io.StringIO())
    replace_twice(emitter.__init__)


def second_init():
    parser = _yaml.CParser("")
    return leaks(lambda: parser.__init__(""))
