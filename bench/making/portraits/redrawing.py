"""An image model often ignores part of its prompt, so judges check each portrait."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.decks.deck import Card, Deck
from bench.inference.dispatch.dispatcher import Model
from bench.judging.audit import audit_judges, known_facts
from bench.making.portraits.characters import Character
from bench.terminal import tell


@dataclass(frozen=True, slots=True)
class Attempt:
    """One try at a card's portrait."""

    character: Character
    seed: int
    card: Card  # with the planned traits that have a question
    unconfirmed: frozenset[str] = frozenset()

    @property
    def confirmed_card(self) -> Card:
        traits = {k: v for k, v in self.card.traits.items() if k not in self.unconfirmed}
        return replace(self.card, traits=traits)


def best_attempts(
    characters: Sequence[Character],
    questions: Mapping[str, str],
    redraws: int,
    draw: Callable[[Sequence[tuple[str, int]]], Sequence[Path]],
    check: Callable[[Deck, Sequence[Card]], Sequence[frozenset[str]]],
) -> list[Attempt]:
    """Each character's attempt with the fewest unconfirmed traits, of at most 1 + `redraws`.

    `draw` paints (prompt, seed) pairs, and `check` gives what `unconfirmed_traits` gives.
    """
    best: dict[Character, Attempt] = {}
    waiting = list(characters)
    for number in range(1 + redraws):
        jobs = [(each.prompt, each.person.seed + number) for each in waiting]
        attempts = {
            character: Attempt(character, seed, _card(character, image, questions))
            for character, (_, seed), image in zip(waiting, jobs, draw(jobs), strict=True)
        }
        # The whole deck, since it is the other cards that make "red hair?" a question for this one.
        cards = tuple(attempt.card for attempt in (best | attempts).values())
        deck = Deck("the new portraits", "portraits", cards, questions=questions)
        doubts = check(deck, [attempt.card for attempt in attempts.values()])
        for (character, attempt), unconfirmed in zip(attempts.items(), doubts, strict=True):
            if character not in best or len(unconfirmed) < len(best[character].unconfirmed):
                best[character] = replace(attempt, unconfirmed=unconfirmed)
        waiting = [character for character in characters if best[character].unconfirmed]
        confirmed = len(characters) - len(waiting)
        tell(f"Portraits with every trait confirmed: {confirmed} of {len(characters)}.")
        if not waiting:
            break
    return list(best.values())


async def unconfirmed_traits(
    judges: Sequence[Model], deck: Deck, cards: Sequence[Card]
) -> list[frozenset[str]]:
    """For each of `cards`, the traits on which the judges' vote is not what `deck` says."""
    trait_of = {
        question: trait
        for trait, wording in deck.questions.items()
        for question in replace(deck, questions={trait: wording}).facts
    }
    facts = [each for each in known_facts(deck) if each.card in cards]
    audit = await audit_judges(judges, facts, deck.name)
    wrong = [item for item in audit.items if item.answer != item.truth]
    return [
        frozenset(trait_of[item.question] for item in wrong if item.secret == card.name)
        for card in cards
    ]


def _card(character: Character, image: Path, questions: Mapping[str, str]) -> Card:
    person = character.person
    traits = {trait: value for trait, value in person.traits.items() if trait in questions}
    return Card(character.name, image, traits=traits, board=person.board)
