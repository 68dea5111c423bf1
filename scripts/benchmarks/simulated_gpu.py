"""A simulation of vLLM on a GPU, with scripted models.

It works in steps of 20 ms, and admits 20 requests to the running batch in each: 1,000 a second.
A step gives every running request one token. A verdict is one token, and a move is ten.
"""

import argparse
import asyncio
import math
import time

from aiohttp import web

from tests.scripted import sensible
from tests.stand_in import StandIn

CAPACITY, STEP, TOKENS_A_MOVE = 1000, 0.020, 10


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    parser.add_argument("--instant", action="store_true", help="no limit and no delays")
    options = parser.parse_args()
    clock = {"first": None, "free": 0.0, "last": 0.0}

    async def wait_like_a_gpu(asked, request):
        now = time.monotonic()
        clock["first"] = clock["first"] or now
        clock["free"] = max(now, clock["free"]) + 1 / CAPACITY
        tokens = min(asked.body["max_tokens"], TOKENS_A_MOVE)
        done = (math.ceil(clock["free"] / STEP) + tokens) * STEP
        clock["last"] = max(clock["last"], done)
        await asyncio.sleep(done - now)

    async def figures(_):
        """Since they were last asked for."""
        seconds = clock["last"] - (clock["first"] or 0)
        found = {"requests": server.count, "used": seconds and server.count / CAPACITY / seconds}
        server.count, clock["first"] = 0, None
        return web.json_response(found)

    before = None if options.instant else wait_like_a_gpu
    server = StandIn(sensible, before=before, port=options.port, keep=False)
    server.app.add_routes([web.get("/figures", figures)])
    with server:
        time.sleep(24 * 3600)


if __name__ == "__main__":
    main()
