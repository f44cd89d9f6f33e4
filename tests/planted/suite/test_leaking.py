"""Each test passes, and shows one fault. tests/planted_suite.py has what each must say."""

import sys
import types
import unittest

import faults
import pytest

SETTINGS = {"scale": 2}
SHARED = [["first"]]
# So that a stolen reference frees nothing.
SPARE = (SETTINGS, SHARED[0]) * 10
FAR = types.ModuleType("far")
FAR.wanted = ["an attribute"]
RESULT = ["a result"]


@pytest.fixture
def careless():
    yield
    faults.lose_block(70)


@pytest.fixture(scope="module")
def lasting():
    faults.lose_block(400_000)
    return ["a value"]


@pytest.mark.parametrize("size", [1, 40, 5_000_000])
def test_block(size):
    faults.lose_block(size)


def test_error_path():
    faults.lose_when_refusing(1)
    with pytest.raises(TypeError, match="refused"):
        faults.lose_when_refusing("text")


def test_chain():
    faults.lose_chain(1000)


def test_unread_global():
    faults.lose_in_unread_global(90)


@pytest.mark.parametrize("kind", ["float", "int", "str", "list", "dict", "tuple"])
def test_object(kind):
    assert [[number + 0.5, {"key": (number * 999,)}] for number in range(200)]
    faults.lose_object(kind)


def test_mapping():
    faults.lose_mapping(65536)


def test_on_a_thread():
    faults.lose_on_thread(256)


def test_slot():
    assert faults.Holder()[1] == "1"


def test_cycle():
    holder = faults.Holder()
    holder.item = [holder]


def test_in_a_teardown(careless):
    pass


def test_in_a_modules_fixture(lasting):
    pass


def test_value_of_a_fixture(lasting):
    faults.keep_argument(lasting)


def test_global():
    faults.use_block(1)
    faults.keep_argument(SETTINGS)


def test_local():
    faults.keep_argument([1, 2, 3])


def test_item():
    faults.keep_first_item([bytearray(10)])


def test_attribute():
    faults.use_block(1)
    faults.keep_attribute(FAR)


def test_result_of_a_callback():
    def callback(*given):
        assert given == (1, 2.5, "three", 4, 5, 6, 7, 8)
        return RESULT

    faults.use_block(1)
    faults.keep_result_of(callback)


def test_module():
    faults.keep_module("textwrap")


def test_error_class():
    with pytest.raises(faults.Error):
        faults.keep_error_class("words")


def test_deallocator_forgets_item():
    faults.Forgetful(bytearray(10))


def test_deallocator_frees_nothing():
    faults.Unfreed()


def test_getter():
    assert faults.Holder(bytearray(1)).careless


def test_setter():
    faults.Holder(bytearray(1)).careless = None


def test_function():
    faults.keep_argument(lambda: None)


def test_class():
    faults.keep_argument(type("Local", (), {}))


def test_exported_type():
    faults.Table()


def test_unexported_type():
    faults.make_cursor()


def test_secret_robbed():
    assert faults.return_borrowed_secret() == {}


def test_secret_kept():
    faults.keep_secret()


class TestStealing:
    def test_argument(self):
        faults.return_borrowed(SETTINGS)

    def test_item_robbed(self):
        faults.return_borrowed_item(SHARED)

    def test_into_a_tuple(self):
        SHARED.extend([bytearray(1)] * 3)
        faults.wrap_borrowed(SHARED[-1])

    def test_freed_too_early(self):
        items = [bytearray(10)]
        faults.return_borrowed_item(items)

    @pytest.mark.skipif(sys.version_info >= (3, 12), reason="None is immortal")
    def test_none(self):
        assert faults.return_borrowed_none() is None


def test_freed_twice():
    faults.free_twice(4000)


def test_written_after_free():
    faults.write_after_free(100_000)


class Case(unittest.TestCase):
    def setUp(self):
        faults.lose_block(33)

    def test_case(self):
        pass
