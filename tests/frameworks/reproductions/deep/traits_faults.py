from showing import leaks, replace_twice
from traits.api import HasTraits
from traits.ctraits import cTrait


def flag_is_deleted():
    del cTrait(0).is_mapped


def trait_of_a_new_name():
    def gain_by_name(instance):
        return leaks(lambda: type("Model", (HasTraits,), {})()._trait("name", instance))

    return gain_by_name(2) and not gain_by_name(0)


def replaced_validator():
    replace_twice(cTrait(0).set_validate)
