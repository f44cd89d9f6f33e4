from notes import Note


def test_a_note_has_its_subject():
    assert Note([1, 2]).subject == [1, 2]
