"""The user's own prompts, as TOML: a section for each game and language."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tomli_w

from bench.errors import UserError, unknown
from bench.games.catalogue import GAMES
from bench.games.game import Game
from bench.games.outside import find_game
from bench.games.table import Round, Table
from bench.languages.language import ENGLISH, Language, load_language
from bench.languages.own import find_language
from bench.prompts import check_template, render, variables

Changes = dict[str, dict[str, dict[str, str]]]  # game -> language -> name -> template

_NEEDED: dict[str, tuple[str, ...]] = {"judge": ("secret", "question"), "same": ("secret", "guess")}
_NEEDED |= dict.fromkeys(("fair", "referee", "look"), ("question",))


def all_prompts(game_names: Sequence[str], language_names: Sequence[str]) -> str:
    games = [find_game(name) for name in game_names or GAMES]
    languages = {each.name: each for each in map(find_language, language_names or [ENGLISH])}
    parts = []
    for game in {game.name: game for game in games}.values():
        for language in languages.values() if game.is_translated else [load_language(ENGLISH)]:
            parts.append(tomli_w.dumps({game.name: {language.name: {}}}))
            for name, template in game.standard_prompts(language).items():
                entry = f"{name} = '''\n{template}'''\n"  # where no quote needs a backslash
                if "''" in template or not template.replace("\n", "").isprintable():
                    entry = tomli_w.dumps({name: template}, multiline_strings=True)
                given = sorted({*variables(template), *game.more_variables(name)})
                parts.append(f"# Variables: {', '.join(given) or 'none'}\n{entry}")
    return "\n".join(parts)


def read_changes(
    data: Mapping[str, Any],
    where: object,
    games: Mapping[str, Game],
    language_of: Callable[[str], Language],
) -> Changes:
    """Every section is checked, whether it is played or not. Only what differs is returned."""
    changes: Changes = {}
    for name, languages in data.items():
        sections = languages.values() if isinstance(languages, dict) else [None]
        if not all(isinstance(section, dict) for section in sections):
            raise UserError(
                f"{where}: {name} is outside a section such as [{next(iter(games))}.english]. "
                "Start from what `prompts` prints."
            )
        if name not in games:
            raise UserError(f"{where}: {unknown('game', name, games)}")
        for language, prompts in languages.items():
            here = f"{where} [{name}.{language}]"
            if language != ENGLISH and not games[name].is_translated:
                raise UserError(f"{here}: {name} is played in English.")
            try:
                standard = games[name].standard_prompts(language_of(language))
            except UserError as error:
                raise UserError(f"{here}: {error} One of your own needs --language.") from None
            if changed := _changed(games[name], prompts, standard, here):
                changes.setdefault(name, {})[language] = changed
    return changes


def _changed(
    game: Game, prompts: Mapping[str, Any], standard: dict[str, str], where: str
) -> dict[str, str]:
    for name, template in prompts.items():
        if name not in standard:
            raise UserError(f"{where}: {unknown('prompt', name, standard)}")
        if not isinstance(template, str) or not (template.strip() or name == "last_turn"):
            raise UserError(f"{where}: {name} has to be a text, and not an empty one.")
        check_template(template, standard[name], f"{where} {name}", game.more_variables(name))
    return {name: text for name, text in prompts.items() if text.strip() != standard[name].strip()}


def try_prompts(game: Game, table: Table, round_: Round) -> None:
    """Fill in a table's first prompts now, so that no model is loaded in vain."""
    needed = _NEEDED | ({"opening": ("knowledge",)} if table.strategy == "knowledge" else {})
    for name in needed.keys() & table.prompts.keys():
        if unused := [each for each in needed[name] if each not in variables(table.prompts[name])]:
            raise UserError(f"The prompt {name} of {game.name} has to use {{{{ {unused[0]} }}}}.")
    game.opening(table, round_)
    for step in table.steps:
        table.for_judge(step, table.deck.cards[0], "Is it?")
    if game.vision:
        table.for_own_look(table.deck.cards[0], "Is it?")
    for name, template in table.prompts.items():
        if name in ("last_turn", "reason_first") or not variables(template):
            render(template)
