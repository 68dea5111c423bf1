"""An image model often ignores part of its prompt, so judges check each portrait."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.decks.deck import Card, Deck
from bench.inference.dispatcher import Model
from bench.judging.audit import examine, trait_probes
from bench.making.portraits.cast import Role
from bench.terminal import tell


@dataclass(frozen=True, slots=True)
class Take:
    """One try at a card's portrait."""

    role: Role
    seed: int
    card: Card  # with the planned traits that have a question
    unconfirmed: frozenset[str] = frozenset()

    @property
    def confirmed_card(self) -> Card:
        traits = {k: v for k, v in self.card.traits.items() if k not in self.unconfirmed}
        return replace(self.card, traits=traits)


def best_takes(
    roles: Sequence[Role],
    questions: Mapping[str, str],
    redraws: int,
    draw: Callable[[Sequence[tuple[str, int]]], Sequence[Path]],
    check: Callable[[Deck, Sequence[Card]], Sequence[frozenset[str]]],
) -> list[Take]:
    """Each role's take with the fewest unconfirmed traits, of at most 1 + `redraws`.

    `draw` paints (prompt, seed) pairs, and `check` gives what `unconfirmed_traits` gives.
    """
    best: dict[Role, Take] = {}
    waiting = list(roles)
    for attempt in range(1 + redraws):
        seeds = [role.person.seed + attempt for role in waiting]
        images = draw([(role.prompt, seed) for role, seed in zip(waiting, seeds, strict=True)])
        takes = {
            role: Take(role, seed, _card(role, image, questions))
            for role, seed, image in zip(waiting, seeds, images, strict=True)
        }
        # The whole deck, since it is the other cards that make "red hair?" a question for this one.
        cards = tuple(take.card for take in (best | takes).values())
        deck = Deck("the new portraits", "portraits", cards, questions=questions)
        doubts = check(deck, [take.card for take in takes.values()])
        for (role, take), unconfirmed in zip(takes.items(), doubts, strict=True):
            if role not in best or len(unconfirmed) < len(best[role].unconfirmed):
                best[role] = replace(take, unconfirmed=unconfirmed)
        waiting = [role for role in roles if best[role].unconfirmed]
        tell(f"Portraits with every trait confirmed: {len(roles) - len(waiting)} of {len(roles)}.")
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
    probes = [probe for probe in trait_probes(deck) if probe.card in cards]
    audit = await examine(judges, probes, deck.name)
    wrong = [item for item in audit.items if item.answer != item.truth]
    return [
        frozenset(trait_of[item.question] for item in wrong if item.secret == card.name)
        for card in cards
    ]


def _card(role: Role, image: Path, questions: Mapping[str, str]) -> Card:
    planned = role.person.look.traits
    return Card(role.name, image, traits={k: v for k, v in planned.items() if k in questions})
