"""Which model goes on which cards: a pure function of free memory and the models' sizes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bench.inference.gpus import Gpu

GIB = 2**30
RESERVE = GIB // 2  # left free on every card
OVERHEAD = 5 * GIB // 2  # of a running server on each of its cards: CUDA, activations, graphs
ASLEEP = GIB  # what a sleeping server keeps on each of its cards
_SPLITS = (1, 2, 4, 8, 16)


@dataclass(frozen=True)
class Need:
    name: str
    weights: int
    cache: int  # the KV cache of one full context
    heads: int  # tensor parallelism must divide them
    cards: int | None = None  # set where the model's card chooses its own parallelism

    def share(self, split: int) -> int:
        return -(-(self.weights + self.cache) // split) + OVERHEAD

    @property
    def splits(self) -> list[int]:
        return [self.cards] if self.cards else [n for n in _SPLITS if self.heads % n == 0]


@dataclass(frozen=True)
class Place:
    cards: tuple[int, ...] = ()  # indexes into the list of GPUs; none on a CPU
    split: int = 1  # cards in one replica
    memory: int = 0  # bytes on each card
    wave: int | None = None  # models of one wave are awake together; None never sleeps

    @property
    def replicas(self) -> int:
        return max(1, len(self.cards) // self.split)


@dataclass(frozen=True)
class Plan:
    places: dict[str, Place]
    shifts: list[list[str]]  # players that are loaded together, one shift after another
    refusals: dict[str, str] = field(default_factory=dict)

    @property
    def in_waves(self) -> bool:
        return any(place.wave is not None for place in self.places.values())


# Models that are in memory together: each one's cards, and how many of them make a replica.
_Group = dict[Need, tuple[tuple[int, ...], int]]


def place(
    gpus: Sequence[Gpu], judges: Sequence[Need], players: Sequence[Need], waves: bool = False
) -> Plan:
    """Keep the judges loaded beside the players if they fit, and else take turns in waves."""
    if not gpus:
        places = {
            need.name: Place(wave=number if waves else None)
            for number, need in enumerate((*judges, *players))
        }
        return Plan(places, [[player.name] for player in players])
    judges = sorted(judges, key=lambda need: -need.share(1))
    resident = None if waves else _resident(gpus, judges, players)
    return resident or _in_waves(gpus, judges, players)


def _resident(gpus: Sequence[Gpu], judges: Sequence[Need], players: Sequence[Need]) -> Plan | None:
    usable = [gpu.free - RESERVE for gpu in gpus]
    largest = sorted(players, key=lambda need: -need.share(1))[:1]
    # Packing the judges first leaves whole cards free; failing that, fit them around a player.
    for first in ([], largest):
        groups = _pack(gpus, usable, [*first, *judges], share_cards=True)
        if len(groups) > 1:
            continue
        panel = {need: at for group in groups for need, at in group.items() if need in judges}
        room = _room(usable, panel)
        if len(panel) == len(judges) and all(_fit(gpus, room, need) for need in players):
            break
    else:
        return None
    shifts = _pack(gpus, room, players, share_cards=False)
    for shift in shifts:
        _replicate(gpus, usable, shift, taken=_cards([panel]))
    _replicate(gpus, usable, panel, taken=_cards(shifts))
    # On a card that they share, judges get half of the memory that no player needs.
    spare = _room(usable, panel)
    for card in _cards(shifts):
        spare[card] = min(_room(spare, shift)[card] for shift in shifts) // 2
    places = _allot(panel, spare, wave=None)
    for place in places.values():
        for card in place.cards:
            usable[card] -= place.memory
    for shift in shifts:
        places |= _allot(shift, _room(usable, shift), wave=None)
    return Plan(places, [[need.name for need in shift] for shift in shifts])


def _in_waves(gpus: Sequence[Gpu], judges: Sequence[Need], players: Sequence[Need]) -> Plan:
    sleepers = len(judges) if players else max(0, len(judges) - 1)
    usable = [gpu.free - RESERVE - sleepers * ASLEEP for gpu in gpus]
    refusals = {
        need.name: _refusal(gpus, usable, need, sleepers)
        for need in (*judges, *players)
        if not _fit(gpus, usable, need)
    }
    groups = _pack(gpus, usable, judges, share_cards=True)
    groups += [group for need in players for group in _pack(gpus, usable, [need], False)]
    places: dict[str, Place] = {}
    for wave, group in enumerate(groups):
        _replicate(gpus, usable, group, taken=set())
        places |= _allot(group, _room(usable, group), wave)
    return Plan(places, [[need.name] for need in players if need.name in places], refusals)


def _fit(
    gpus: Sequence[Gpu], room: Sequence[int], need: Need, tight: bool = False
) -> tuple[int, ...] | None:
    """The fewest cards that hold `need`: the fullest that do if `tight`, else the emptiest."""
    for split in need.splits:
        cards = [card for card in range(len(gpus)) if room[card] >= need.share(split)]
        cards.sort(key=lambda card: room[card] if tight else -room[card])
        for first in cards:
            # vLLM takes one fraction for all its cards, so they have to be of one size.
            alike = [card for card in cards if gpus[card].total == gpus[first].total]
            if len(alike) >= split:
                return tuple(sorted(alike[:split]))
    return None


def _pack(
    gpus: Sequence[Gpu], usable: Sequence[int], needs: Iterable[Need], share_cards: bool
) -> list[_Group]:
    """Put each model in the first group that has room for it. What fits nowhere is left out."""
    groups: list[_Group] = []
    for need in needs:
        for group in [*groups, {}]:
            taken = set() if share_cards else _cards([group])
            room = [0 if card in taken else left for card, left in enumerate(_room(usable, group))]
            if cards := _fit(gpus, room, need, tight=share_cards):
                if not group:
                    groups.append(group)
                group[need] = (cards, len(cards))
                break
    return groups


def _replicate(gpus: Sequence[Gpu], usable: Sequence[int], group: _Group, taken: set[int]) -> None:
    """Deal the cards that nothing uses to the group's models, a replica at a time."""
    for _ in gpus:
        for need, (cards, split) in group.items():
            free = [
                card
                for card in sorted(set(range(len(gpus))) - taken - _cards([group]))
                if gpus[card].total == gpus[cards[0]].total and usable[card] >= need.share(split)
            ]
            if len(free) >= split and not need.cards:
                group[need] = ((*cards, *free[:split]), split)


def _allot(group: _Group, spare: Sequence[int], wave: int | None) -> dict[str, Place]:
    """Give each model its need, and an equal part of its cards' spare memory for the KV cache."""
    sharing = [card for cards, _ in group.values() for card in cards]
    places = {}
    for need, (cards, split) in group.items():
        extra = min(spare[card] // sharing.count(card) for card in cards)
        places[need.name] = Place(cards, split, need.share(split) + extra, wave)
    return places


def _room(usable: Sequence[int], group: _Group) -> list[int]:
    room = list(usable)
    for need, (cards, split) in group.items():
        for card in cards:
            room[card] -= need.share(split)
    return room


def _cards(groups: Iterable[_Group]) -> set[int]:
    return {card for group in groups for cards, _ in group.values() for card in cards}


def _refusal(gpus: Sequence[Gpu], usable: Sequence[int], need: Need, sleepers: int) -> str:
    most = 0
    for total in {gpu.total for gpu in gpus}:
        rooms = sorted(room for room, gpu in zip(usable, gpus, strict=True) if gpu.total == total)
        for split in (split for split in need.splits if split <= len(rooms)):
            most = max(most, split * (rooms[-split] - OVERHEAD) - need.cache)
    free = " + ".join(f"{gpu.free / GIB:.1f}" for gpu in gpus)
    beside = f" beside {sleepers} sleeping judges" if sleepers else ""
    return (
        f"{need.name} does not fit: it needs {need.weights / GIB:.1f} GiB for weights, "
        f"{need.cache / GIB:.1f} GiB for its context and {OVERHEAD / GIB:.1f} GiB on each card to "
        f"run. The cards have {free} GiB free, where weights of up to {most / GIB:.1f} GiB would "
        f"fit{beside}. Use a quantised or smaller model, a shorter `context`, or more cards."
    )
