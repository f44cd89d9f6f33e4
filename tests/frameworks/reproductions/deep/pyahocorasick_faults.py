import ahocorasick
from showing import fail, leaks, replace_twice, special


def automaton_of(*words):
    automaton = ahocorasick.Automaton()
    for word in words:
        automaton.add_word(word, word)
    automaton.make_automaton()
    return automaton


def replaced_value():
    automaton = ahocorasick.Automaton()
    replace_twice(lambda value: automaton.add_word("word", value))


def callback_clears():
    automaton = automaton_of("he", "she")
    automaton.find_all("she he", lambda *_: automaton.clear())


def flag_raises():
    search, flag = automaton_of("he").iter("he"), special(object(), __bool__=fail)
    return leaks(lambda: search.set("text" * 20, flag))


def pickling():
    return leaks(automaton_of("he", "she").__reduce__)


def file_is_not_loaded():
    return leaks(lambda: ahocorasick.load("no such file", print))


def dump():
    return leaks(automaton_of("he", "she").dump)
