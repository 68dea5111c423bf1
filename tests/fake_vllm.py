"""Stands in for the `vllm` executable, where a test is about the server's life and not its model.

It notes its starts, sleeps and wakes in the file that FAKE_VLLM_EVENTS names.
"""

import asyncio
import os
import sys
import time
from pathlib import Path


def main():
    if sys.argv[1] == "--version":
        print("0")
        return
    from aiohttp import web

    from tests.scripted import sensible
    from tests.stand_in import StandIn

    name = Path(sys.argv[2]).name
    events = Path(os.environ["FAKE_VLLM_EVENTS"])

    def note(event):
        with events.open("a") as file:
            print(event, name, os.getpid(), file=file)

    if name == "unloadable":
        print("ValueError: No available memory for the cache blocks.")
        sys.exit("RuntimeError: Engine core initialization failed. See root cause above.")
    note("start")
    starts, state = events.read_text().count(f"start {name} "), {"asleep": False}

    async def before(asked, request):
        assert request.headers["Authorization"] == f"Bearer {os.environ['VLLM_API_KEY']}"
        asked.body["model"] = name
        if state["asleep"]:
            note("asked-while-asleep")
        if server.count == 30 and (name == "doomed" or (name == "crashes" and starts == 1)):
            os._exit(1)
        if name == "slow" or (name == "hangs" and starts == 1):
            await asyncio.sleep(3600)

    async def switch(request):
        state["asleep"] = request.path == "/sleep"
        note("sleep" if state["asleep"] else "wake")
        return web.Response()

    server = StandIn(sensible, before=before, port=int(sys.argv[-1].removeprefix("--port=")))
    server.app.add_routes([web.post("/sleep", switch), web.post("/wake_up", switch)])
    with server:
        time.sleep(600)


if __name__ == "__main__":
    main()
