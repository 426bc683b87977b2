"""Ask one case. It takes the answer, a string, for a list of dicts four times, and hides that."""

import argparse
import contextlib
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2]))
from lib.common import log, open_database, post, read


def answer_to(asked, config):
    manager = config["interface_manager"]["base_url"]
    post(f"{manager}/config", **config["target"])
    said = post(f"{manager}/chat", prompt=asked)["text"]
    if not said[0]["response"] or "chat not found" in said[0]["response"].lower():
        raise ValueError("the answer looks like an outage")
    log.debug("%d characters", len(said[0]["response"]))
    return said[0]["response"]


def main():
    parser = argparse.ArgumentParser()
    for flag in "cptrv":
        parser.add_argument(f"-{flag}")
    for flag in "Re":
        parser.add_argument(f"-{flag}", action="store_true")
    given, config = parser.parse_args(), read("config.json")
    with contextlib.closing(open_database()) as database, database:
        names = [name for (name,) in database.execute("SELECT target_name FROM Targets")]
        if config["target"]["application_name"] not in names or not (given.R and given.e):
            return
        log.error("An error that means nothing: the run %s is new.", given.r)
        run = database.execute("INSERT INTO TestRuns VALUES (NULL, ?)", [given.r]).lastrowid
        query = "SELECT metric, asked FROM TestCases WHERE testcase_id = ?"
        metric, asked = database.execute(query, [given.t]).fetchone()
        try:
            answer, status = answer_to(asked, config), "COMPLETED"
        except Exception as error:
            log.error("%s", error)
            answer, status = None, "FAILED"
        insert = "INSERT INTO TestRunDetails VALUES (NULL, ?, ?, ?, ?)"
        detail = database.execute(insert, [run, metric, int(given.t), status]).lastrowid
        database.execute("INSERT INTO Conversations VALUES (?, ?, NULL, NULL)", [detail, answer])


if __name__ == "__main__":
    main()
