import asyncio
from pathlib import Path

import pytest

from bench import UserError, play_game
from tests.scripted import read_prompt
from tests.stand_in import StandIn


def talking(*moves, verdict="Yes."):
    def answer(asked):
        if judged := read_prompt(asked.texts[-1]):
            return "Meaning" if judged[0] == "fair" else verdict
        return moves[len(asked.texts) // 2]

    return StandIn(answer, vllm=False)


def test_the_result_and_the_transcript_are_those_of_twentyq():
    moves = ["Is the person a footballer?", "Has he won a Ballon d'Or?", "Is it Lionel Messi?"]
    with talking(*moves) as server:
        Path("m.toml").write_text(f'source = "{server.model("player")}"')
        result = play_game(
            name="Lionel Messi",
            guesser_model_name="m.toml",
            num_turns=20,
            temperature=0.8,
            language="english",
            base_output_dir="./outputs",
            game_type="celebrities",
        )
    assert result == {
        "Lionel Messi": {
            "guesser": moves,
            "answerer": ["Yes.", "Yes.", "Bingo!"],
            "Success": True,
            "Has_Given_Up": False,
            "Turn_At_Which_Given_Up": "N/A",
            "Num_Turns_To_Answer": 3,
            "Num_Yes": 3,
        }
    }
    transcript = Path("outputs/m.toml_20_turns_english/Lionel Messi.txt").read_text()
    assert transcript.endswith("Guesser: Is it Lionel Messi?\nAnswerer: Bingo!\n")
    sampling = {(asked.body["temperature"], asked.body["max_tokens"]) for asked in server.asked}
    assert sampling == {(0.8, 100), (0.2, 30)}


def test_giving_up_in_french_inside_a_running_event_loop():
    async def notebook():
        return play_game("pomme", server.model("player"), language="French", game_type="things")

    with talking("Est-ce vivant ?", "J'abandonne.", verdict="Non.") as server:
        game = asyncio.run(notebook())["pomme"]
    assert (game["answerer"][0], game["Turn_At_Which_Given_Up"]) == ("Non.", 2)
    assert (game["Success"], game["Num_Turns_To_Answer"], game["Num_Yes"]) == (False, "N/A", 0)


@pytest.mark.parametrize("name", ["AC/DC", "../../up", "语" * 200])
def test_the_transcript_is_one_file_inside_the_output_folder(name, tmp_path):
    with talking(f"Is it {name}?") as server:
        assert play_game(name, server.model("player"), base_output_dir="a/b")[name]["Success"]
    [file] = tmp_path.rglob("*.txt")
    assert file.parent.parent == tmp_path / "a/b"


def test_each_call_is_a_fresh_game_unless_it_has_a_seed(server):
    def questions(**options):
        models = {
            "guesser_model_name": server.model("player"),
            "judge_model_name": server.model("judge"),
        }
        return play_game("fig", num_turns=5, **models, **options)["fig"]["guesser"]

    assert questions() != questions()
    assert questions(seed=3) == questions(seed=3)
    assert {asked.model for asked in server.asked if read_prompt(asked.texts[-1])} == {"judge"}


@pytest.mark.parametrize(
    ("options", "choices"),
    [
        ({"language": "latin"}, "english, french, hindi, japanese, mandarin, spanish, turkish"),
        ({"game_type": "places"}, "things, celebrities"),
        ({"name": " "}, "1 to 200 characters"),
    ],
)
def test_a_mistake_is_named_before_any_model_is_looked_for(options, choices):
    with pytest.raises(UserError, match=choices):
        play_game(**{"name": "fig", "guesser_model_name": "no such model"} | options)
