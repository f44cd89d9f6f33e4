import io
import types

import zstandard
from showing import fail, keeps, keeps_a_cycle, leaks, raises_system_error, repeat, special
from zstandard import ZstdCompressor, ZstdDecompressor

FRAME = zstandard.compress(b"foobar" * 100)


def source_of(*chunks):
    rest = iter(chunks)
    return types.SimpleNamespace(read=lambda _: next(rest, b""))


def type_is_kept():
    return keeps(ZstdCompressor, ZstdCompressor)


def second_init():
    decompressor = ZstdDecompressor()
    return leaks(decompressor.__init__)


def new_alone():
    ZstdCompressor.__new__(ZstdCompressor).chunker()


def subclass():
    repeat(type("Subclass", (ZstdCompressor,), {}))


def flag_raises():
    flag = special(object(), __bool__=fail)
    return raises_system_error(lambda: ZstdCompressor().stream_writer(io.BytesIO(), closefd=flag))


def read_gives_text():
    list(ZstdDecompressor().read_to_iter(io.StringIO("text")))


def read_gives_too_much():
    repeat(lambda: list(ZstdDecompressor().read_to_iter(source_of(FRAME), read_size=1)))


def item_empties_the_list():
    items = [special(b"a", __buffer__=lambda *_: items.clear() or memoryview(b"a")), b"b"]
    ZstdCompressor().multi_compress_to_buffer(items)


def unread_input():
    data = b"foobar"
    return keeps(data, lambda: ZstdCompressor().stream_reader(io.BytesIO(data), size=2).read(10))


def closed_writer():
    writer = ZstdCompressor().stream_writer(io.BytesIO())
    writer.close()
    return leaks(lambda: writer.write(bytearray(100)))


def result_of_flush():
    import random

    compressor, data = ZstdCompressor(), random.Random(0).randbytes(1000)

    def write():
        writer = compressor.stream_writer(io.BytesIO())
        writer.write(data)
        writer.close()

    return leaks(write)


def destination_raises():
    writer = types.SimpleNamespace(write=fail)
    return leaks(lambda: ZstdDecompressor().stream_writer(writer).write(FRAME))


def cycle():
    def writer_to(member):
        member.write = print
        return ZstdCompressor().stream_writer(member)

    return keeps_a_cycle(writer_to)
