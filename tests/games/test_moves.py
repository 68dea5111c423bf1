"""Moves as models write them. Cards are found by name, and nothing here needs a judge."""

import pytest

from bench.decks.deck import Card
from bench.games.guesses import card_guessed, thing_guessed
from bench.games.moves import read_move
from bench.games.naming import Names
from bench.languages.language import load_language

ENGLISH = load_language("english")
AWKWARD = [
    *("Dr. Dre", "C", "C++", "Taipei 101", "Mercury (planet)", "Mercury (element)", "Yahoo!"),
    *("Earth, Wind and Fire", "Panic! At the Disco", "AC/DC", "can opener", "The Who", "U.S.A."),
    *("apple", "apple pie", "walrus", "Omar", "Nadia", "Lars", "Mission: Impossible", ".NET"),
]
CARDS = [Card(name) for name in AWKWARD]

DECLARED = [
    "Guess: {}",
    "Guess: {}. He has a hat.",
    "Guess: {}. Nothing else fits. Maybe I am wrong.",
    "Guess: {} (she has glasses)",
    "Guess: It's {}",
    "Guess: I think it's probably {}!",
    "Guess: {}, since it has no hat, beard, or glasses",
    "Guess: {} because it fits",
    "Guess: {} - it fits every clue",
    "Guess: {}, I think",
    "Guess: {}?",
    "Guess: {}. Is that correct?",
    '**Final guess:** "{}"\n\nIt is the only one left.',
    "Turn 3: Yes.\nMy guess is:\n\n`{}`",
    '{{"guess": "{}"}}',
    "I think your term is {}. Is that correct?",
    "I think it's {}, am I right?",
    "I think it is an animal. My guess is {}.",
    "Based on your answers, I believe the term you picked is **{}**.\nAm I right?",
    "So it must be {}.",
    "I'll go with {}.",
]
UNDECLARED = [
    "{}",
    "{}?",
    "1. {}",
    "Turn 4: {}",
    "It's {}, right?",
    "{}. Is that correct?",
    "{} is my final guess.",
    "Is it {}?",
    'Okay, is the term "{}"?',
    "Guess: Is it {}?",
    "Could the term you picked be {}?",
    "Are you thinking of {}?",
    "It is not a fig. Is it perhaps {}?",
    "I'm going to ask: \"Is the term {}?",
]
NO_GUESS = [
    "Is it bigger than {}?",
    "Is it related to {}?",
    "Is it not {}?",
    "Is it {} or a fig?",
    "Is it {}, a fig, a plum?",
    "Does it eat {}?",
    "It is not {}, so is it alive?",
    "I don't think it is {}.",
    "I think it is {}. Does it have a hat?",
    "My previous guess: {}. Is it alive?",
    "Guess: not {}",
    "Guess: {} or fig",
    "Guess: {}, fig, plum",
    "Guess: fig, {}",
    "Guess: {} / fig",
    "Guess: {} (or fig)",
    "Guess: {}. Or maybe fig.",
    "Guess: {}\nOr fig",
    "Guess: fig. Guess: {}.",
]


def guessed(said, cards=CARDS, language=ENGLISH, **how):
    card = card_guessed(read_move(said, language, **how), Names(cards, language), language)
    return card and card.name


@pytest.mark.parametrize("form", DECLARED + UNDECLARED)
def test_a_guess_is_found_by_its_name(form):
    assert [guessed(form.format(name)) for name in AWKWARD] == AWKWARD
    assert (read_move(form.format("walrus"), ENGLISH).kind == "guess") == (form in DECLARED)
    assert thing_guessed(read_move(form.format("Éva Perón"), ENGLISH), ENGLISH) == "Éva Perón"


@pytest.mark.parametrize("form", NO_GUESS)
def test_a_card_that_is_only_spoken_of_is_not_guessed(form):
    assert [name for name in AWKWARD if guessed(form.format(name), [Card(name)])] == []


@pytest.mark.parametrize(
    "said",
    [
        "I'm going to ask: \"{}",
        'My next question is "{}"',
        "Answer to the previous question: No.\n{}",
        "Answer to the previous question: No. {}",
        "Let me try to guess: {}",
        "Guess: none yet\nQuestion 2: {}",
        "**Turn 3:** {}",
        "3) {}",
        "It is not a cat. {}",
        "It is not a cat, so {}",
        "Since it is not a cat, a dog or a fig, {}",
        "Great! Okay, {}",
        "I think it is an animal. {}",
        "Question: {} That will help.",
    ],
)
def test_the_judge_gets_the_question_alone(said):
    for question in ("Is it alive?", "does it work with Dr. Dre in the U.S. or at Yahoo! Japan?"):
        move = read_move(said.format(question), ENGLISH)
        assert (move.kind, move.text) == ("question", question)
