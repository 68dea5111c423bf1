"""How `compare` spends its rounds: on the candidates that could still be the one to ship.

Verdicts hold at any stopping time, so nothing here can make a false one likelier. It decides only
what they cost, and how often a good candidate is missed. It sees nothing but whole first rounds, so
it takes the same course when it is resumed.
"""

import math
from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import replace

from bench.records import ComparisonPlan
from bench.scoring.comparison import Decision, decide, joined, regressions
from bench.scoring.intervals import MIN_ROUNDS, Evidence, Sample, between, minus
from bench.scoring.ranks import LEADS

_MISSED = 0.25  # the most often that one which leads another by the margin is left for it
# These are in rounds of one table.
_FEWEST_IN_A_BATCH = 5
_CHEAP = 40  # a verdict that needs no more is played out, even if it changes no choice
_FIRST_LOAD = 30
_TO_BE_CHALLENGED = 60  # what the best so far plays, for those that are loaded after it

Scores = Mapping[str, dict[str, Sample]]  # by model and game, of the models that can be compared
# Yields the rounds that some models should have by now, and is sent everyone's scores.
Batches = Generator[dict[str, int], Scores, None]


def fewest_rounds(cycle: int) -> int:
    """For a first look, and fresh rounds after it."""
    return _whole(MIN_ROUNDS, cycle) + cycle


def _whole(rounds: float, cycle: int) -> int:
    return math.ceil(rounds / cycle) * cycle


class Race:
    """`groups` are the candidates that can play at the same time. Each is loaded twice at most.

    Boards may differ, so it looks only after whole turns through them, of `cycle` rounds.
    """

    def __init__(self, plan: ComparisonPlan, groups: Sequence[Sequence[str]], cycle: int) -> None:
        self._plan, self._groups, self._base = plan, groups, plan.base
        self._rounds = dict.fromkeys([plan.base, *plan.steps], 0)
        self._cycle, self._most = cycle, plan.max_rounds // cycle * cycle
        self._last_to_pick = self._most - _whole(max(1, self._most // 5), cycle)
        self._scores: Scores = {}
        self._leads: dict[tuple[str, str, int], Evidence] = {}
        self._fresh: dict[str, tuple[int, int]] = {}  # by each candidate that has been picked
        self._best: str | None = None

    @property
    def plan(self) -> ComparisonPlan:
        """As far as it has got."""
        return replace(self._plan, rounds=dict(self._rounds))

    @property
    def outcome(self) -> ComparisonPlan:
        best = self._best
        left = (each for each in self._plan.steps if self._has_scores(each) and each != best)
        behind = {each: self._ahead_of(each, best) for each in left}
        return replace(
            self.plan,
            behind={each: other for each, other in behind.items() if other},
            best=best,
            fresh=self._fresh[best] if best else None,
            finished=True,
        )

    def batches(self) -> Batches:
        groups = list(self._groups)
        if len(groups) > 1:
            for group in groups:
                yield from self._play_while(self._needs_a_first_look, group)
            groups.sort(key=lambda group: -max(map(self._promise, group)))
        for place, group in enumerate(groups):
            yield from self._race(group, [each for later in groups[place + 1 :] for each in later])

    def _race(self, group: Sequence[str], waiting: Sequence[str]) -> Batches:
        def goes_on(candidate: str) -> bool:
            if not self._rounds[candidate] or self._is_nearly_decided(candidate):
                return True
            leader = self._leader(group)
            if not leader or not self._is_in(candidate):
                return False
            if candidate != leader:
                return not self._ahead_of(candidate, self._best, leader)
            return self._decision(leader) != "better" or self._has_rival(leader, group, waiting)

        while True:
            yield from self._play_while(goes_on, group)
            if not (leader := self._leader(group)):
                return
            yield from self._confirm(leader)
            if self._best == leader:
                return

    def _confirm(self, picked: str) -> Batches:
        """Being picked inflates a lead, so its estimate comes from rounds that it plays after."""
        played, most = self._rounds[picked], self._most
        self._fresh[picked] = (played + 1, min(most, played + _whole(played / 2, self._cycle)))
        yield from self._play({picked: self._fresh[picked][1]})
        while self._has_scores(picked) and self._rounds[picked] < most and self._in_doubt(picked):
            yield from self._play({picked: min(most, self._next(picked))})
        if self._has_scores(picked) and self._decision(picked) == "better":
            self._best = picked

    def _play_while(self, goes_on: Callable[[str], bool], group: Sequence[str]) -> Batches:
        while playing := [each for each in group if self._may_play(each) and goes_on(each)]:
            yield from self._play({c: min(self._last_to_pick, self._next(c)) for c in playing})

    def _play(self, rounds: dict[str, int]) -> Batches:
        rounds = {self._base: max(self._rounds[self._base], *rounds.values()), **rounds}
        self._rounds |= rounds
        self._scores = yield rounds

    def _next(self, candidate: str) -> int:
        if not (played := self._rounds[candidate]):
            return _whole(MIN_ROUNDS, self._cycle)
        fewest = _FEWEST_IN_A_BATCH * played / self._lead(candidate).worth
        return played + _whole(max(fewest, played / 5), self._cycle)

    def _may_play(self, candidate: str) -> bool:
        if not (played := self._rounds[candidate]):
            return not self._rounds[self._base] or self._base in self._scores
        is_open = played < self._last_to_pick and candidate not in self._fresh
        return is_open and self._has_scores(candidate)

    def _needs_a_first_look(self, candidate: str) -> bool:
        if not self._rounds[candidate] or self._is_nearly_decided(candidate):
            return True
        leader = self._leader(list(self._plan.steps))
        is_close = self._is_in(candidate) and not self._ahead_of(candidate, leader)
        return is_close and self._lead(candidate).worth < _FIRST_LOAD

    def _is_nearly_decided(self, candidate: str) -> bool:
        lead = self._lead(candidate)
        if lead.worth >= _CHEAP or self._decision(candidate) != "undecided":
            return False
        return lead.worth * lead.times_to_settle(self._plan.margin) <= _CHEAP

    def _has_rival(self, leader: str, group: Sequence[str], waiting: Sequence[str]) -> bool:
        """Whether more rounds of the leader would help to choose between it and another."""
        best = self._best
        if best and self._rounds[leader] < self._fresh[best][0] - 1:
            return True
        is_short = self._lead(leader).worth < _TO_BE_CHALLENGED
        others = [*filter(self._may_play, group), *(waiting if is_short else ())]
        rivals = (each for each in others if each != leader and self._is_in(each))
        return any(not self._ahead_of(each, best, leader) for each in rivals)

    def _in_doubt(self, picked: str) -> bool:
        """It is undecided, or it wins and seems to have got worse in one game."""
        if self._decision(picked) != "better":
            return self._is_open(picked)
        games = regressions(self._scores[picked], self._scores[self._base], self._plan)
        return not all(lead.is_below(0) for lead in games.values())

    def _leader(self, group: Sequence[str]) -> str | None:
        running = (c for c in group if self._is_in(c) and not self._ahead_of(c, self._best))
        return max(running, key=self._promise, default=None)

    def _promise(self, candidate: str) -> float:
        return self._lead(candidate).mean if self._is_in(candidate) else -math.inf

    def _is_in(self, candidate: str) -> bool:
        if not self._has_scores(candidate) or candidate in self._fresh:
            return False
        may_win = self._decision(candidate) == "better" or self._is_open(candidate)
        return may_win and not self._ahead_of(candidate)

    def _is_open(self, candidate: str) -> bool:
        """One that is worse may still be within the margin, which is all that the gate asks."""
        if (decision := self._decision(candidate)) == "worse" and self._gate_is_open():
            return not self._lead(candidate).is_below(-self._plan.margin)
        return decision == "undecided"

    def _ahead_of(self, candidate: str, *others: str | None) -> str | None:
        """The base or one of `others`, if the candidate will hardly beat it by the margin."""
        margin = self._plan.margin
        if self._lead(candidate).is_below(margin, _MISSED) and not self._needs_verdict(candidate):
            return self._base
        for other in others:
            if other and other != candidate:
                lead = self._lead(candidate, other)
                is_spent = other in self._fresh and lead.rounds == self._fresh[other][0] - 1
                if lead.is_below(margin, _MISSED) or (is_spent and lead.mean <= 0):
                    return other
        return None

    def _needs_verdict(self, candidate: str) -> bool:
        is_alone = len(self._plan.steps) == 1
        return is_alone or self._decision(candidate) == "better" or self._gate_is_open()

    def _gate_is_open(self) -> bool:
        leads = map(self._lead, filter(self._has_scores, self._plan.steps))
        return self._plan.not_worse and not any(x.is_above(-self._plan.margin) for x in leads)

    def _decision(self, candidate: str) -> Decision:
        return decide(self._lead(candidate), self._plan.margin)

    def _has_scores(self, candidate: str) -> bool:
        return candidate in self._scores and self._base in self._scores

    def _lead(self, candidate: str, other: str | None = None) -> Evidence:
        """Over the base, or over another in the rounds before that was picked."""
        last = self._rounds[candidate]
        if other:
            last = min(last, self._fresh[other][0] - 1 if other in self._fresh else last)
            last = min(last, self._rounds[other])
        key = (candidate, other or self._base, last)
        if key not in self._leads:
            ours, theirs = (joined(self._scores[model]) for model in key[:2])
            gap = between(minus(ours, theirs), 1, last)
            self._leads[key] = Evidence(gap, LEADS, len(self._plan.steps))
        return self._leads[key]
