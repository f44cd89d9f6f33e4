import io

import cbor2
from showing import keeps_a_cycle, leaks


def cycle_through_a_tag():
    return leaks(lambda: cbor2.loads(bytes.fromhex("d81cd903e7d81d00")))


def cycle_through_a_decoder():
    def decoder_of(member):
        file = io.BytesIO()
        file.member = member
        return cbor2.CBORDecoder(file)

    return keeps_a_cycle(decoder_of)


def cycle_through_an_encoder():
    def encoder_of(member):
        file = io.BytesIO()
        file.member = member
        return cbor2.CBOREncoder(file)

    return keeps_a_cycle(encoder_of)


def cycle_through_a_frozendict():
    return keeps_a_cycle(lambda member: cbor2.frozendict({"key": member}))
