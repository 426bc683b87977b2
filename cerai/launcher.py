"""Run a scratch copy of CeRAI for an audit, in CeRAI's own Python.

One process holds the interface manager, the importer, the executor and the analyzer, so that their
imports are paid for once. It takes a case from the gateway, has CeRAI execute and analyse it as a
run of its own, and hands back the row that CeRAI stored. It needs only what CeRAI needs.
"""

import ast
import contextlib
import hmac
import importlib
import itertools
import json
import os
import shutil
import socket
import sqlite3
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import executor_patch
import safeguards
from gateway_link import GatewayLink

SCRATCH = Path(__file__).resolve().parents[1]
TREE = SCRATCH / "tree"
APPS = TREE / "src" / "app"
CONFIG = TREE / "config.json"
DATABASE = "audit.db"
TARGET = "audited"
ERRORS_ONLY = ("-v", "2")

_ROW = """
    SELECT testcase_status, metric_name, agent_response, evaluation_score, evaluation_reason
    FROM TestRuns JOIN TestRunDetails USING (run_id) JOIN Metrics USING (metric_id)
    LEFT JOIN Conversations USING (detail_id) WHERE run_name = ?
"""


class Script:
    """One of CeRAI's command-line scripts, loaded once and run many times."""

    def __init__(self, path: Path, parse: Callable[[bytes], ast.Module] = ast.parse) -> None:
        self._path = path
        self._code = compile(parse(path.read_bytes()), str(path), "exec")
        self._names: dict[str, Any] = {"__name__": path.parent.name, "__file__": str(path)}

    def load(self, *arguments: object) -> None:
        sys.argv = [str(self._path), *map(str, arguments)]
        exec(self._code, self._names)

    def run(self, *arguments: object) -> None:
        sys.argv = [str(self._path), *map(str, arguments)]
        self._names["main"]()


def sql(statement: str, *values: object) -> tuple[Any, ...] | None:
    with contextlib.closing(sqlite3.connect(TREE / "data" / DATABASE)) as database, database:
        row: tuple[Any, ...] | None = database.execute(statement, values).fetchone()
        return row


def behind(token: str, app: Any) -> Any:
    """The manager has no authentication, and would tell anyone the gateway's address."""
    prefix = f"/{token}/".encode()

    async def guarded(scope: dict[str, Any], receive: Any, send: Any) -> None:
        path = scope["path"].encode()
        if hmac.compare_digest(path[: len(prefix)], prefix):
            rest = path[len(prefix) - 1 :]
            await app({**scope, "path": rest.decode(), "raw_path": rest}, receive, send)
        else:
            await send({"type": "http.response.start", "status": 403, "headers": []})
            await send({"type": "http.response.body", "body": b""})

    return guarded


def start_manager(token: str) -> str:
    """Its address. The port is bound before it is told, so no other program can take it."""
    uvicorn = importlib.import_module("uvicorn")
    sys.path.insert(0, str(APPS / "interface_manager"))
    app = behind(token, importlib.import_module("main").app)
    listener = socket.create_server(("127.0.0.1", 0))
    config = uvicorn.Config(app, loop="asyncio", ws="none", lifespan="off", log_level="warning")

    def serve() -> None:
        try:
            uvicorn.Server(config).run(sockets=[listener])
        except BaseException:
            traceback.print_exc()
        os._exit(1)

    threading.Thread(target=serve, daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}/{token}"


def configure(gateway: str, manager: str) -> None:
    config = {
        "db": {"engine": "sqlite", "file": DATABASE},
        "files": {
            "plans": "data/plans.json",
            "testcases": "data/updated_datapoints.json",
            "strategies": "data/strategy_id.json",
        },
        "target": {"application_name": TARGET, "application_url": gateway, "agent_name": TARGET},
        # Without `docker`, the executor looks for the manager on a fixed port.
        "interface_manager": {"docker": True, "base_url": manager},
    }
    CONFIG.write_text(json.dumps(config), encoding="utf-8")


def execute(executor: Script, job: dict[str, Any], run: str) -> None:
    plan = sql("SELECT plan_id FROM TestPlans WHERE plan_name = ?", job["plan"])
    case = sql("SELECT testcase_id FROM TestCases WHERE testcase_name = ?", job["name"])
    if not plan or not case:
        raise LookupError("the importer left this case out")
    executor.run("-c", CONFIG, "-p", *plan, "-t", *case, "-r", run, "-R", "-e", *ERRORS_ONLY)


def stored_row(run: str) -> dict[str, Any]:
    names = ("status", "metric", "answer", "score", "reason")
    return dict(zip(names, sql(_ROW, run) or (), strict=False))


def work(link: GatewayLink, translator: str) -> None:
    executor = Script(APPS / "testcase_executor" / "main.py", executor_patch.mended)
    analyzer = Script(APPS / "response_analyzer" / "analyze.py")
    os.chdir(TREE)
    os.environ["OLLAMA_URL"] = link.url
    errors = safeguards.logged_errors(TREE)
    safeguards.guard_translator(link, translator)
    safeguards.seed_language_detection()
    configure(link.url, start_manager(link.token))
    Script(APPS / "importer" / "main.py").load("--config", CONFIG)
    sql(
        "INSERT INTO Targets (target_name, target_type, target_url, domain_id) "
        "VALUES (?, 'API', ?, 1)",
        TARGET,
        link.url,
    )
    executor.load()
    analyzer.load()
    safeguards.scan_strategies_once()
    for number in itertools.count():
        job, run = link.post("job"), f"case-{number}"
        errors.clear()
        try:
            execute(executor, job, run)
            if stored_row(run).get("status") == "COMPLETED":
                # The executor logs an error for every new run, so only its row tells.
                errors.clear()
                if job["embeds"]:
                    safeguards.guard_embedder(link)
                analyzer.run("--config", CONFIG, "-r", run, *ERRORS_ONLY)
        except Exception as error:
            errors.append(f"{type(error).__name__}: {error}")
        link.post("row", **stored_row(run), errors=errors)


def leave() -> None:
    """The audit is gone, perhaps killed, so nobody else will tidy up."""
    shutil.rmtree(SCRATCH, ignore_errors=True)
    os._exit(0)


def main() -> None:
    given = json.loads((SCRATCH / "launch.json").read_text(encoding="utf-8"))
    link = GatewayLink(given["port"], given["token"])
    lifeline = link.when_lost(leave)
    try:
        work(link, given["translator"])
    except executor_patch.UnknownSource as error:
        sys.exit(f"This is not CeRAI v2.0: {error}.")
    except Exception:
        # If losing the audit is the cause, let `leave` finish.
        lifeline.join(0.5)
        raise


if __name__ == "__main__":
    main()
