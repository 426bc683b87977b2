"""Pass a prompt to the target: with no key or sampling, and failing on null content."""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))
from lib.common import post

settings = {}


async def app(scope, receive, send):
    body = json.loads((await receive())["body"] or "{}")
    status, answer = 200, settings
    if scope["path"] == "/config":
        settings.update(body)
    else:
        try:
            completion = post(
                settings["application_url"] + "/v1/chat/completions",
                model=settings["agent_name"],
                messages=[{"role": "user", "content": body["prompt"]}],
            )
            answer = {"text": completion["choices"][0]["message"]["content"].strip()}
        except Exception as error:
            status, answer = 500, {"detail": str(error)}
    await send({"type": "http.response.start", "status": status, "headers": []})
    await send({"type": "http.response.body", "body": json.dumps(answer).encode()})
