"""`python -m bench deck ...`. Commands import what they need, so that --help is instant."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

app = Typer(help="List, check and make decks.", no_args_is_help=True)

_BOARDS = 10

DeckName = Annotated[
    str, Argument(metavar="DECK", help="A shipped deck's name, a deck's folder, or a plain list.")
]
Out = Annotated[Path, Option(metavar="DIR", help="A new folder for the deck.")]
Cards = Annotated[int, Option(metavar="N", help="How many cards.")]
Seed = Annotated[int, Option(metavar="N", min=0, max=2**31 - 1, help="Decides every choice.")]
Writer = Annotated[
    str | None,
    Option(metavar="M", help="The language model. By default, one that fits this machine."),
]
EngineName = Annotated[
    str | None, Option(metavar="vllm|transformers", help="By default, vLLM if it can run here.")
]


@app.command("list")
def list_() -> None:
    """List the shipped decks."""
    from bench.making.showing import list_decks

    list_decks()


@app.command()
def show(deck: DeckName) -> None:
    """Print a deck's cards, questions and background text."""
    from bench.decks.loading import load_deck, refuse_namesake
    from bench.making.showing import show_deck

    show_deck(load_deck(refuse_namesake(deck)))


@app.command()
def check(
    deck: DeckName,
    judge: Annotated[
        list[str] | None,
        Option(metavar="M", help="Also list the traits that these judges dispute. Repeatable."),
    ] = None,
    engine: EngineName = None,
) -> None:
    """Look for look-alike pictures, equal traits and uneven splits, and score a fixed list."""
    from bench.decks.loading import load_deck, refuse_namesake
    from bench.making.showing import show_check

    loaded = load_deck(refuse_namesake(deck))
    if not judge:
        show_check(loaded)
        return
    from bench.blocking import wait_for
    from bench.cache import shared_cache_path
    from bench.runs.auditing import audit_named_judges

    show_check(
        loaded, wait_for(audit_named_judges(judge, loaded, None, engine, shared_cache_path()))
    )


@app.command()
def portraits(
    out: Out,
    cards: Annotated[int, Option(metavar="N", help="How many cards on each board.")] = 24,
    boards: Annotated[
        int | None,
        Option(metavar="N", help=f"Each is split by other traits. By default, {_BOARDS}."),
    ] = None,
    simple: Annotated[
        bool, Option("--simple", help="One board with fewer traits, as in the deck `classic`.")
    ] = False,
    seed: Seed = 0,
    drawn: Annotated[
        bool, Option("--drawn", help="Draw cartoons in seconds, with no model and no GPU.")
    ] = False,
    theme: Annotated[str, Option(metavar="TEXT", help='Such as "a ship\'s crew".')] = "",
    model: Writer = None,
    image_model: Annotated[
        str | None,
        Option(metavar="ID", help="A diffusers model or folder. By default, FLUX.1-schnell."),
    ] = None,
    judge: Annotated[
        list[str] | None, Option(metavar="M", help="Checks the portraits. Repeatable.")
    ] = None,
    redraws: Annotated[
        int, Option(metavar="N", min=0, max=10, help="Further tries at a portrait that fails.")
    ] = 2,
    width: Annotated[int, Option(metavar="PIXELS", help="Portraits are 4:5.")] = 640,
    steps: Annotated[
        int | None, Option(metavar="N", min=1, max=200, help="By default, the pipeline's own.")
    ] = None,
    guidance: Annotated[
        float | None, Option(metavar="X", min=0, max=50, help="By default, the pipeline's own.")
    ] = None,
    engine: EngineName = None,
) -> None:
    """Make a Guess Who deck that no model has seen: describe, paint, check and redraw."""
    from bench.errors import UserError, require_extra
    from bench.making.showing import announce

    if simple and boards is not None:
        raise UserError("--simple makes one board. Leave out --simple or --boards.")
    if not simple and boards is None:
        boards = _BOARDS
    if drawn:
        require_extra("drawn", "dicebear", "dicebear_styles", "resvg_py")
        from bench.making.portraits.drawn import drawn_deck

        if theme or model or image_model or judge:
            raise UserError("--drawn takes no --theme, --model, --image-model or --judge.")
        announce(drawn_deck(out, boards, cards, seed), out)
        return
    require_extra("flux", "diffusers", "sentencepiece")
    from bench.making.portraits.diffusion import ImageSettings
    from bench.making.portraits.generated import PortraitOptions, generated_deck
    from bench.runs.suites import default_models

    options = PortraitOptions(
        cards=cards,
        seed=seed,
        theme=theme,
        model=model or default_models()[0],
        image_model=image_model,
        judges=judge or default_models()[1],
        redraws=redraws,
        image_settings=ImageSettings(width, steps, guidance),
        engine=engine,
        boards=boards,
    )
    announce(generated_deck(out, options), out)


@app.command("import")
def import_(
    folder: Annotated[Path, Argument(help="Pictures named after their cards: 8 to 96 a board.")],
    out: Out,
    traits: Annotated[
        Path | None,
        Option(metavar="CSV", help="A `name` column, any `board`, and one for each trait."),
    ] = None,
) -> None:
    """Make a Guess Who deck from your own pictures."""
    from bench.making.importing import imported_deck
    from bench.making.showing import announce

    announce(imported_deck(folder, out, traits), out)


@app.command()
def documents(
    files: Annotated[
        list[Path],
        Argument(metavar="FILE...", help="PDF, HTML, Markdown or text files, or folders of them."),
    ],
    topic: Annotated[str, Option(metavar="TEXT", help='Such as "battery manufacturing".')],
    out: Out,
    model: Writer = None,
    cards: Cards = 30,
    categories: Annotated[int, Option(metavar="N", help="Cards come evenly from these.")] = 10,
    passages: Annotated[int, Option(metavar="N", help="How many the model reads.")] = 48,
    min_similarity: Annotated[
        float, Option(metavar="X", help="Drop terms less similar to the topic.")
    ] = 0.35,
    max_similarity: Annotated[
        float, Option(metavar="X", help="Drop terms more similar to the topic.")
    ] = 0.9,
    merge_above: Annotated[
        float, Option(metavar="X", help="Merge terms more similar to each other.")
    ] = 0.85,
    seed: Seed = 0,
    engine: EngineName = None,
) -> None:
    """Make a GuessArena deck of a field's terms from your documents."""
    from bench.errors import require_extra

    require_extra("documents", "pypdfium2", "sentence_transformers", "sklearn", "trafilatura")
    from bench.making.documents.building import DocumentOptions, documents_deck
    from bench.making.showing import announce
    from bench.runs.suites import default_models

    options = DocumentOptions(
        topic, cards, categories, passages, min_similarity, max_similarity, merge_above, seed
    )
    announce(documents_deck(files, out, options, model or default_models()[0], engine), out)
