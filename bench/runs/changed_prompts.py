"""The user's own prompts, as TOML: a section for each game and language."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tomli_w

from bench.errors import UserError, unknown
from bench.games.catalogue import GAMES
from bench.games.game import Game
from bench.games.outside import find_game
from bench.languages.language import ENGLISH, Language, load_language
from bench.languages.own import find_language
from bench.prompts import check_template, variables

Changes = dict[str, dict[str, dict[str, str]]]  # game -> language -> name -> template

_MAY_BE_EMPTY = ("last_turn", "reason_first")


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
                parts.append(f"# Variables: {', '.join(variables(template)) or 'none'}\n{entry}")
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
            standard = games[name].standard_prompts(language_of(language))
            if changed := _changed(prompts, standard, here):
                changes.setdefault(name, {})[language] = changed
    return changes


def _changed(prompts: Mapping[str, Any], standard: dict[str, str], where: str) -> dict[str, str]:
    for name, template in prompts.items():
        if name not in standard:
            raise UserError(f"{where}: {unknown('prompt', name, standard)}")
        if not isinstance(template, str) or not (template.strip() or name in _MAY_BE_EMPTY):
            raise UserError(f"{where}: {name} has to be a text, and not an empty one.")
        check_template(template, standard[name], f"{where} {name}")
    return {name: text for name, text in prompts.items() if text.strip() != standard[name].strip()}
