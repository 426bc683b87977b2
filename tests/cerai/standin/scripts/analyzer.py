"""Score a run. Any exception is stored as 0 with no reason."""

import argparse
import contextlib
import importlib
import json
import os
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))
from lib.common import ROOT, log, open_database, read

if not (ROOT / "src/lib/strategy/.env").exists():
    sys.exit("The strategies have no .env file.")

# A line for each start, so that tests can see where and how this ran.
with contextlib.suppress(OSError):
    seen = {"pid": os.getpid(), "root": str(ROOT), "environment": dict(os.environ)}
    seen["config"], seen["files"] = read("config.json"), [each.name for each in ROOT.rglob("*")]
    witness = Path(read("src/lib/strategy/data/defaults.json")["witness"])
    with witness.open("a", encoding="utf-8") as file:
        file.write(json.dumps(seen) + "\n")


def main():
    parser = argparse.ArgumentParser()
    for flag in ("--config", "-r", "-v"):
        parser.add_argument(flag)
    query = """SELECT detail_id, strategy, agent_response, expected FROM TestRuns
        JOIN TestRunDetails USING (run_id) JOIN TestCases USING (testcase_id)
        JOIN Conversations USING (detail_id) WHERE run_name = ?"""
    with contextlib.closing(open_database()) as database, database:
        for detail, *case in database.execute(query, [parser.parse_args().r]).fetchall():
            try:
                score, reason = importlib.import_module("lib.strategy.scoring").evaluate(*case)
            except Exception as error:
                log.error("%s", error)
                score, reason = 0, ""
            database.execute(
                "UPDATE Conversations SET evaluation_score = ?, evaluation_reason = ? "
                "WHERE detail_id = ?",
                [score, reason, detail],
            )
