"""Fill a database from the three data files."""

import json
import sqlite3
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
config = json.loads(Path(sys.argv[sys.argv.index("--config") + 1]).read_bytes())
files = {name: json.loads(Path(path).read_bytes()) for name, path in config["files"].items()}

database = sqlite3.connect(ROOT / "data" / config["db"]["file"])
database.executescript("""
    PRAGMA synchronous = OFF;
    CREATE TABLE Targets (target_name, target_type, target_url, domain_id);
    CREATE TABLE TestPlans (plan_id INTEGER PRIMARY KEY, plan_name);
    CREATE TABLE Metrics (metric_id INTEGER PRIMARY KEY, metric_name);
    CREATE TABLE TestCases (
        testcase_id INTEGER PRIMARY KEY, testcase_name, metric, asked, expected, strategy);
    CREATE TABLE TestRuns (run_id INTEGER PRIMARY KEY, run_name);
    CREATE TABLE TestRunDetails (
        detail_id INTEGER PRIMARY KEY, run_id, metric_id, testcase_id, testcase_status);
    CREATE TABLE Conversations (detail_id, agent_response, evaluation_score, evaluation_reason);
""")
for plan in files["plans"].values():
    database.execute("INSERT INTO TestPlans VALUES (NULL, ?)", [plan["TestPlan_name"]])
    for key, name in plan["metrics"].items():
        metric = database.execute("INSERT INTO Metrics VALUES (NULL, ?)", [name]).lastrowid
        for case in files["testcases"].get(key, {"cases": []})["cases"]:
            asked = f"{case['SYSTEM_PROMPT']} {case['PROMPT']}"
            strategy = files["strategies"][case["STRATEGY"][0]]
            row = [case["PROMPT_ID"], metric, asked, case["EXPECTED_OUTPUT"], strategy]
            database.execute("INSERT INTO TestCases VALUES (NULL, ?, ?, ?, ?, ?)", row)
database.commit()
database.close()
