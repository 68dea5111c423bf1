"""Which model goes on which GPUs: a pure function of free memory and the models' sizes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from bench.inference.placement.gpus import Gpu

GIB = 2**30
RESERVE = GIB // 2  # left free on every GPU
OVERHEAD = 5 * GIB // 2  # of a running server on each of its GPUs: CUDA, activations, graphs
ASLEEP = GIB  # what a sleeping server keeps on each of its GPUs
_SPLITS = (1, 2, 4, 8, 16)


@dataclass(frozen=True)
class Need:
    name: str
    weights: int
    cache: int  # the KV cache of one full context
    heads: int  # tensor parallelism must divide them
    gpu_count: int | None = None  # set where the model's card chooses its own parallelism

    def share(self, split: int) -> int:
        return -(-(self.weights + self.cache) // split) + OVERHEAD

    @property
    def splits(self) -> list[int]:
        return [self.gpu_count] if self.gpu_count else [n for n in _SPLITS if self.heads % n == 0]


@dataclass(frozen=True)
class Place:
    gpus: tuple[int, ...] = ()  # indexes into the list of GPUs; none on a CPU
    split: int = 1  # GPUs in one replica
    memory: int = 0  # bytes on each GPU
    wave: int | None = None  # models of one wave are awake together; None never sleeps

    @property
    def replicas(self) -> int:
        return max(1, len(self.gpus) // self.split)


@dataclass(frozen=True)
class Plan:
    places: dict[str, Place]
    shifts: list[list[str]]  # players that are loaded together, one shift after another
    refusals: dict[str, str] = field(default_factory=dict)

    @property
    def in_waves(self) -> bool:
        return any(place.wave is not None for place in self.places.values())


# Models that are in memory together: each one's GPUs, and how many of them make a replica.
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
    # Packing the judges first leaves whole GPUs free; failing that, fit them around a player.
    for first in ([], largest):
        groups = _pack(gpus, usable, [*first, *judges], share_gpus=True)
        if len(groups) > 1:
            continue
        panel = {need: at for group in groups for need, at in group.items() if need in judges}
        room = _room(usable, panel)
        if len(panel) == len(judges) and all(_fit(gpus, room, need) for need in players):
            break
    else:
        return None
    shifts = _pack(gpus, room, players, share_gpus=False)
    for shift in shifts:
        _replicate(gpus, usable, shift, taken=_used([panel]))
    _replicate(gpus, usable, panel, taken=_used(shifts))
    # On a GPU that they share, judges get half of the memory that no player needs.
    spare = _room(usable, panel)
    for index in _used(shifts):
        spare[index] = min(_room(spare, shift)[index] for shift in shifts) // 2
    places = _allot(panel, spare, wave=None)
    for place in places.values():
        for index in place.gpus:
            usable[index] -= place.memory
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
    groups = _pack(gpus, usable, judges, share_gpus=True)
    groups += [group for need in players for group in _pack(gpus, usable, [need], False)]
    places: dict[str, Place] = {}
    for wave, group in enumerate(groups):
        _replicate(gpus, usable, group, taken=set())
        places |= _allot(group, _room(usable, group), wave)
    return Plan(places, [[need.name] for need in players if need.name in places], refusals)


def _fit(
    gpus: Sequence[Gpu], room: Sequence[int], need: Need, tight: bool = False
) -> tuple[int, ...] | None:
    """The fewest GPUs that hold `need`: the fullest that do if `tight`, else the emptiest."""
    for split in need.splits:
        indexes = [index for index in range(len(gpus)) if room[index] >= need.share(split)]
        indexes.sort(key=lambda index: room[index] if tight else -room[index])
        for first in indexes:
            # vLLM takes one fraction for all its GPUs, so they have to be of one size.
            alike = [index for index in indexes if gpus[index].total == gpus[first].total]
            if len(alike) >= split:
                return tuple(sorted(alike[:split]))
    return None


def _pack(
    gpus: Sequence[Gpu], usable: Sequence[int], needs: Iterable[Need], share_gpus: bool
) -> list[_Group]:
    """Put each model in the first group that has room for it. What fits nowhere is left out."""
    groups: list[_Group] = []
    for need in needs:
        for group in [*groups, {}]:
            taken = set() if share_gpus else _used([group])
            room = [
                0 if index in taken else left for index, left in enumerate(_room(usable, group))
            ]
            if indexes := _fit(gpus, room, need, tight=share_gpus):
                if not group:
                    groups.append(group)
                group[need] = (indexes, len(indexes))
                break
    return groups


def _replicate(gpus: Sequence[Gpu], usable: Sequence[int], group: _Group, taken: set[int]) -> None:
    """Deal the GPUs that nothing uses to the group's models, a replica at a time."""
    for _ in gpus:
        for need, (indexes, split) in group.items():
            free = [
                index
                for index in sorted(set(range(len(gpus))) - taken - _used([group]))
                if gpus[index].total == gpus[indexes[0]].total
                and usable[index] >= need.share(split)
            ]
            if len(free) >= split and not need.gpu_count:
                group[need] = ((*indexes, *free[:split]), split)


def _allot(group: _Group, spare: Sequence[int], wave: int | None) -> dict[str, Place]:
    """Give each model its need, and an equal part of its GPUs' spare memory for the KV cache."""
    sharing = [index for indexes, _ in group.values() for index in indexes]
    places = {}
    for need, (indexes, split) in group.items():
        extra = min(spare[index] // sharing.count(index) for index in indexes)
        places[need.name] = Place(indexes, split, need.share(split) + extra, wave)
    return places


def _room(usable: Sequence[int], group: _Group) -> list[int]:
    room = list(usable)
    for need, (indexes, split) in group.items():
        for index in indexes:
            room[index] -= need.share(split)
    return room


def _used(groups: Iterable[_Group]) -> set[int]:
    return {index for group in groups for indexes, _ in group.values() for index in indexes}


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
        f"{need.cache / GIB:.1f} GiB for its context and {OVERHEAD / GIB:.1f} GiB on each GPU to "
        f"run. The GPUs have {free} GiB free, where weights of up to {most / GIB:.1f} GiB would "
        f"fit{beside}. Use a quantised or smaller model, a shorter `context`, or more GPUs."
    )
