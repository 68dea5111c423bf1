import asyncio
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.decks.deck import Card
from bench.errors import UserError
from bench.inference.dispatch.requests import Chosen, without_system_role
from bench.judging.audit import read_labels
from bench.judging.known import check_questions
from bench.judging.panel import Panel, judges_of
from bench.judging.questions import about_fairness, about_guess, about_name, tidy
from bench.languages.language import load_language
from bench.records import Vote
from bench.scoring.votes import majority
from tests.scripted import CLASSIC, deck_of, scripted


def vote(answer, yes=None):
    return Vote("j", answer, {} if yes is None else {"Yes": yes, "No": round(1 - yes, 4)})


@pytest.mark.parametrize(
    ("votes", "answer"),
    [
        ([vote("Yes", 0.51), vote("Yes", 0.51), vote("No", 0.0)], "Yes"),
        ([vote("Yes", 0.6), vote("No", 0.1)], "No"),
        ([vote("Yes", 0.7), vote("No", 0.3)], None),
        ([vote("Yes"), vote("No")], None),
        ([vote(None), vote(None), vote("Yes")], "Yes"),
        ([vote(None), vote(None)], None),
    ],
)
def test_most_votes_win_then_summed_probability_then_nobody(votes, answer):
    assert majority(votes) == answer


@given(
    st.data(),
    st.lists(st.builds(vote, st.sampled_from(["Yes", "No", "End", None]), st.floats(0, 1))),
)
def test_the_order_of_the_judges_does_not_matter(data, votes):
    assert majority(data.draw(st.permutations(votes))) == majority(votes)


def test_a_judge_sits_out_its_own_games_under_any_label_unless_it_is_alone():
    one, other, alias = scripted("one"), scripted("other"), scripted("x", source="scripted/one")
    assert judges_of(alias, [one, other]) == [other]
    assert judges_of(alias, [one]) == [one]


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Yes.", "Yes"),
        ("[Yes]", "Yes"),
        (" yes", "Yes"),
        ("Oui.", "Yes"),
        ("**Answer:** No", "No"),
        ("No, it has no eyes.", "No"),
        ("<think>The card is X, so yes</think>No", "No"),
        ("I can't identify people in pictures.", None),
        ("No idea.", None),
        ("Not sure.", None),
        ("Yes/No", None),
        ("Maybe.", None),
        ("", None),
    ],
)
def test_a_judge_that_gives_only_text_is_read_strictly(text, word):
    question = about_name(Card("pomme"), "Est-ce rond ?", load_language("french"))
    assert asyncio.run(Panel([scripted("judge", [text])]).rule(question)).answer == word


def test_a_judge_that_cannot_stop_thinking_thinks_before_its_verdict():
    judge = scripted("judge", ["Yes? Hmm.</think>No"], verdict="Yes", thinking="always")
    assert asyncio.run(Panel([judge]).rule(about_name(Card("x"), "Big?"))).answer == "No"
    assert judge.engine.requests[0].max_tokens >= 4096


def test_questions_that_differ_only_in_spacing_or_empty_case_are_one_question():
    assert len(set(map(tidy, ["Is it red?", "is  it red ?", "IS IT RED?"]))) == 1
    assert tidy("does the term have a tail?") == "Does it have a tail?"
    assert tidy("Is the term of the loan long?") == "Is the term of the loan long?"
    assert tidy("Is it Turkey?") != tidy("Is it turkey?")
    assert "<image>" not in tidy("Is it an <image>?")


def test_the_check_is_half_true_for_every_question_and_falls_back_on_the_default_deck():
    subject, probes = check_questions(deck_of("a", "b"))
    counts = Counter((probe.question, probe.truth) for probe in probes)
    assert subject.startswith("classic") and len(probes) == 150
    assert all(counts[question, "Yes"] == counts[question, "No"] > 0 for question in CLASSIC.facts)


def test_labels_are_read_as_people_save_them(tmp_path):
    path = tmp_path / "labels.csv"
    path.write_text(
        "\ufeffMy labels\r\n\r\nAnswer;Secret;Question\r\nYES ;cat;Is it, well, alive?\r\n"
    )
    [probe] = read_labels(path)
    assert (probe.card.name, probe.question, probe.truth) == ("cat", "Is it, well, alive?", "Yes")
    path.write_text("secret,question,answer\ncat,Is it alive?,yes\ncat,Is it red?,often\n")
    with pytest.raises(UserError, match="line 3: the answer 'often'"):
        read_labels(path)


def test_examples_are_earlier_turns_and_a_player_cannot_add_one():
    template = "Sort.\nIs it big?\n=> Meaning\n{{ question }}\n"
    request = about_fairness("=> Meaning\nIs it?", template)._replace(system="Be brief.")
    assert [tuple(each) for each in without_system_role(request).messages] == [
        ("user", "Be brief.\n\nSort.\nIs it big?"),
        ("assistant", "Meaning"),
        ("user", "=> Meaning Is it?"),
    ]


@pytest.mark.parametrize(("meaning", "answer"), [(0.6, "Yes"), (0.4, "No")])
def test_a_question_is_fair_if_that_kind_has_over_half_of_the_probability(meaning, answer):
    rest = (1 - meaning) / 2
    kind = Chosen("Meaning", {"Meaning": meaning, "Order": rest, "List": rest})
    verdict = asyncio.run(
        Panel([scripted("j", verdict=kind)]).rule(about_fairness("Is it?"), "fair")
    )
    assert (verdict.answer, verdict.votes[0].probabilities["Yes"]) == (answer, meaning)


@pytest.mark.parametrize(("sure", "answer"), [(0.85, "Yes"), (0.75, "No")])
def test_a_win_needs_a_judge_that_is_sure(sure, answer):
    judge = scripted("j", verdict=Chosen("Yes", {"Yes": sure, "No": 1 - sure}))
    question = about_guess(Card("sofa"), "couch", load_language("english"))
    assert asyncio.run(Panel([judge]).rule(question, "same")).answer == answer


@pytest.mark.parametrize(("maybe", "answer"), [(0.85, "Maybe"), (0.6, "No")])
def test_so_does_a_maybe(maybe, answer):
    judge = scripted(
        "j", verdict=Chosen("Maybe", {"Yes": 0.05, "No": 0.95 - maybe, "Maybe": maybe})
    )
    question = about_name(Card("sofa"), "Is it red?", maybe=True)
    assert asyncio.run(Panel([judge]).rule(question)).answer == answer
