"""What the stand-in's scripts share."""

import json
import logging
import sqlite3
import urllib.request
from pathlib import Path

ROOT = Path(__file__).parents[2]
log = logging.getLogger("standin")


def read(name):
    return json.loads((ROOT / name).read_bytes())


def open_database():
    database = sqlite3.connect(ROOT / "data" / read("config.json")["db"]["file"])
    database.execute("PRAGMA synchronous = OFF")
    return database


def post(url, **body):
    with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
        return json.load(response)
