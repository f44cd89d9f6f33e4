import bound


def test_it():
    bound.both()
    bound.call_back(lambda: None)
    bound.need_float(0.5)
    bound.remember()
    assert bound.first_is_text(["text"])


def test_part():
    whole = bound.Whole()
    assert repr(whole.part()).isdigit()
