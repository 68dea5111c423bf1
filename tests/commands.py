"""Running guessbench as a user does, and reading what it leaves."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path


def start(*arguments, through=(), **options):
    command = [*through, sys.executable, "-m", "bench", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, **pipes | options)


def command(*arguments, **options):
    process = start(*arguments, **options)
    output = process.communicate()
    return subprocess.CompletedProcess(arguments, process.returncode, *output)


def games(folder):
    """The records by id. None may be there twice."""
    records = [json.loads(line) for line in Path(folder, "games.jsonl").read_bytes().splitlines()]
    by_id = {record["id"]: record for record in records}
    assert len(by_id) == len(records)
    return by_id


def rows(results, table=0):
    return {row["model"]: row for row in results["tables"][table]["rows"]}


def reported(*arguments):
    done = command("report", *arguments, "--format=json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@contextmanager
def editing(folder):
    """The run's manifest, which is saved again afterwards."""
    path = Path(folder, "manifest.json")
    yield (manifest := json.loads(path.read_text()))
    path.write_text(json.dumps(manifest))


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
