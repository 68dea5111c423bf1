"""However long and repetitive a model's words are, reading them takes linear time."""

import re
import signal
import sys
import unicodedata
from contextlib import contextmanager
from functools import cache

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from bench.decks.names import exact, words
from bench.games import moves
from bench.games.catalogue import GAMES
from bench.games.dialogue import guided_pattern
from bench.games.guesses import card_guessed, thing_guessed
from bench.games.naming import Names
from bench.inference.dispatch.requests import Said
from bench.judging.questions import tidy
from bench.languages.language import language_names, load_language
from tests.scripted import CLASSIC, deck_of, play, scripted

LENGTH = 64_000
LONGER = 4 * LENGTH  # for the cases whose quadratic cost would be slight
DECK = deck_of("apple", "apple pie", "C", "C++", "苹果", "सेब")
MARKS = "\u0301\u0316"  # in the order that normalising has to reverse
FILLERS = ["", *" \n,.-?!*_<[:1aé字、", ", ", "a ", MARKS, "apple ", "苹果"]
LETTERS = "ABCDEFGHIJKLMNOPQRST"
TEXT_GAMES = ("guess-arena", "twenty-questions")

quick = settings(phases=[Phase.generate], suppress_health_check=list(HealthCheck))


@contextmanager
def cpu_ceiling(seconds):
    """Load does not use it up. Linear work takes a small part of it, and quadratic far more."""

    def stop(*_):
        raise TimeoutError(f"More than {seconds} s of CPU time")

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def pump(head, fragment, tail="", length=LENGTH):
    return head + fragment * ((length - len(head) - len(tail)) // len(fragment)) + tail


@cache
def phrases(pattern):
    """Text in the pattern's own words."""
    alphabet = sorted(set(pattern + "".join(FILLERS) + "：？"))
    return st.from_regex(pattern.replace(r"\b", ""), fullmatch=True, alphabet=alphabet)


@st.composite
def pumped(draw, phrase, length=LENGTH):
    """The start of a phrase, then a piece of it over and over, then something that may not fit."""
    text, dice = draw(phrase), draw(st.randoms(use_true_random=True))
    end = dice.randint(0, len(text))
    start = dice.choice([0, end, dice.randint(0, end)])
    fragment = text[start:end] + dice.choice(FILLERS) or " "
    return pump(text[:start], fragment, dice.choice([text[end:], "?", " zz", " zz?"]), length)


def uses(name):
    """Each of the language's patterns, with the call that model text goes through."""
    language = load_language(name)
    found = {each: re.compile(each, re.IGNORECASE).search for each in language.file.patterns.foul}
    for key, pattern in vars(language).items():
        if isinstance(pattern, re.Pattern) and key != "foul":
            found[pattern.pattern] = pattern.search
    own = language.guesses[: len(language.file.patterns.guesses)]
    found |= {form.pattern: form.fullmatch for form in own}
    for strategy in ("basic", "cot"):
        table = GAMES["twenty-questions"].table(DECK, language, strategy=strategy, moves="guided")
        guided = guided_pattern(table, is_last=False)
        found[guided] = re.compile(guided).fullmatch
    return found


def one_move(game, said, language="english", **table):
    deck = CLASSIC if game == "guess-who" else DECK
    player, judge = scripted("player", [said], "Yes"), scripted("judge", verdict="Yes")
    _, turns = play(game, deck, deck.cards[0].name, player, judge, language=language, **table)
    return turns[0], judge.engine.requests


@pytest.mark.parametrize(
    ("language", "said"),
    [
        ("english", f"Does it start with {', '.join(LETTERS)} in English?"),
        ("english", f"Does it begin with {' '.join(LETTERS)} in English?"),
        ("english", f"Does it end with {' or '.join(LETTERS)} in English?"),
        ("english", "Does it start with A, B, C, and so on to T in English?"),
        ("english", 'Does it start with "A" or "B" in English?'),
        ("english", "Does it start with A to M in English?"),
        ("french", f"Est-ce que ça commence par {', '.join(LETTERS)} en français ?"),
        ("french", "Commence-t-il par A ou B en français ?"),
        ("spanish", f"¿Empieza con {', '.join(LETTERS)} en español?"),
        ("spanish", "¿Empieza por A o B en español?"),
        *((name, f"Does it start with {'/'.join(LETTERS)} here?") for name in language_names()),
    ],
)
def test_a_list_of_letters_is_a_foul_whatever_follows_it(language, said):
    for game in (*TEXT_GAMES, "guess-who") if language == "english" else TEXT_GAMES:
        with cpu_ceiling(2):
            turn, judged = one_move(game, said, language)
        assert (turn.kind, turn.answer, judged) == ("foul", "Invalid", [])


@pytest.mark.parametrize(
    ("language", "said"),
    [
        ("english", "Does it start with a T-shirt?"),
        ("english", "Does it start with an A/B test?"),
        ("english", "Does it end with a Q&A session?"),
        ("english", "Does it begin with a U.S.A. tour?"),
        ("french", "Commence-t-il par l'achat d'un billet ?"),
        ("spanish", "¿Empieza con I+D en una empresa?"),
    ],
)
def test_initials_are_not_a_list_of_letters(language, said):
    assert one_move("twenty-questions", said, language)[0].kind == "question"


@pytest.mark.parametrize("game", TEXT_GAMES)
@pytest.mark.parametrize("start", ["Guess: apple ", "I like apple ", "Question: Is it an apple "])
def test_no_judge_sees_a_move_of_more_than_600_characters(game, start):
    turn, judged = one_move(game, start + "x" * 600)
    assert (turn.answer, turn.decided_by, judged) == ("Invalid", "code", [])


def test_a_guess_of_600_characters_is_still_a_guess():
    english = load_language("english")
    kinds = [moves.read_move("Guess: ".ljust(size, "x"), english).kind for size in (600, 601)]
    assert kinds == ["guess", "not_a_question"]


def test_a_short_move_is_found_after_long_reasoning():
    said = pump("", "It may be red. ", "\nGuess: apple")
    assert one_move("guess-arena", said, strategy="cot")[0].answer == "End"


@pytest.mark.parametrize(
    ("language", "head", "fragment"),
    [
        ("english", "start with a", ", b"),
        ("english", "start with a", "-"),
        ("french", "", "finit-"),
        ("hindi", "", "नियम"),
        ("japanese", "", "では、"),
        ("japanese", "では", "、"),
        ("turkish", "", "peki "),
        ("turkish", "peki", ","),
    ],
)
def test_repeats_that_could_overlap_are_read_once(language, head, fragment):
    for use in uses(language).values():
        with cpu_ceiling(2):
            use(pump(head, fragment, " zz", LONGER))


@pytest.mark.parametrize("language", language_names())
def test_every_pattern_is_linear_in_its_own_words(language):
    for pattern, use in uses(language).items():

        @settings(quick, max_examples=15)
        @given(st.just(use), pumped(phrases(pattern)))
        def check(use, text):
            with cpu_ceiling(1):
                use(text)

        check()


@pytest.mark.parametrize("fragment", [*filter(None, FILLERS), "\uff9e\u0301", "\u0f73", "No. "])
def test_moves_names_and_questions_are_read_in_linear_time(fragment):
    text, english = pump("x", fragment, "x", LONGER), load_language("english")
    names = Names(DECK.cards, english)
    for read in (lambda text: moves.read_move(text, english), names.named, names.mentioned, tidy):
        with cpu_ceiling(5):
            read(text)


@pytest.mark.parametrize("fragment", ["a, ", "apple. ", "Guess: ", "so, ", "it is ", "(", "Is a? "])
@pytest.mark.parametrize("head", ["Guess: apple", "I think it is ", "Is it "])
def test_guesses_are_found_in_linear_time(head, fragment):
    english = load_language("english")
    for length, last in ((590, False), (LENGTH, False), (LENGTH, True)):
        with cpu_ceiling(3):
            move = moves.read_move(pump(head, fragment, "?", length), english, last=last)
            card_guessed(move, Names(DECK.cards, english), english)
            thing_guessed(move, english)


def test_every_character_that_normalises_to_a_mark_is_cut_to_a_short_run():
    for character in map(chr, range(sys.maxunicode + 1)):
        if unicodedata.combining(unicodedata.normalize("NFKD", character)[0]):
            assert exact("x" + character * 99) == exact("x" + character * 30)
    assert words("नमस्ते " * 99) == ["नमस्ते"] * 99


@pytest.mark.parametrize(
    ("game", "language"),
    [("guess-who", "english"), *((game, name) for game in TEXT_GAMES for name in language_names())],
)
@settings(quick, max_examples=6)
@given(data=st.data())
def test_a_whole_game_is_linear_in_what_the_player_says(game, language, data):
    phrase = st.sampled_from(list(uses(language))).flatmap(phrases)
    label = data.draw(st.sampled_from(["", "Question: ", load_language(language).file.guess]))
    length = data.draw(st.sampled_from([LENGTH, LENGTH, 580]))  # the last is short enough to ask
    text = label + data.draw(pumped(phrase, length))
    for strategy in sorted({"basic", "cot"} & set(GAMES[game].strategies)):
        for cut_off in (False, True):
            with cpu_ceiling(3):
                one_move(game, Said(text, cut_off=cut_off), language, strategy=strategy, turns=2)
