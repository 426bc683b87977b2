"""Start an ordinary audit of stored replies, under a preset that is written into its folder."""

import argparse
import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from pytest_indiceval.audit.models import PresetFile, choose_judge, open_preset
from pytest_indiceval.clients.resolve import model_id
from pytest_indiceval.errors import ConfigError
from pytest_indiceval.files import replacing
from pytest_indiceval.records import Json
from pytest_indiceval.runs.folder import RUNS, check_unused, next_numbered
from pytest_indiceval.runs.reading import STARTED
from pytest_indiceval.settings.environment import dotenv_applied
from pytest_indiceval.settings.options import Options
from pytest_indiceval.settings.schema import Model

# The files that are written for the audit, before it starts.
_PRESET = "replay.yaml"
REPLIES = "replay.jsonl"


class Replay:
    """The judge that `--judge` and `--preset` name, and the audit that asks it."""

    def __init__(self, args: argparse.Namespace) -> None:
        options = Options(preset=args.preset, judge=args.judge)
        self.file = open_preset(options)
        with dotenv_applied(Path.cwd()):
            chosen = choose_judge(options, self.file)
        self.judge = chosen[0].id if chosen else None
        self._named_judge: str | None = args.judge

    def models(self) -> Json:
        """The preset's judge, and a target that serves as the judge, for another folder."""
        preset = self.file.preset
        judging = [each for each in preset.targets if model_id(each) == self.judge]
        keys: Json = {"targets": [_anchored(each, self.file) for each in judging]}
        if preset.judge:
            keys["judge"] = _anchored(preset.judge, self.file)
        return keys

    def audit(
        self, stored: Path, folder: Path, preset: Json, more: Sequence[str], *, quiet: bool = False
    ) -> subprocess.CompletedProcess[str]:
        """A `quiet` audit's output is returned rather than shown."""
        with replacing(folder / _PRESET) as file:
            yaml.safe_dump(preset, file, allow_unicode=True, sort_keys=False)
        command = [
            *(sys.executable, "-m", "pytest"),
            # The user's standing options may name a live target, or other cases.
            "--override-ini=addopts=",
            f"--indiceval-target=replies/{stored}",
            f"--indiceval-preset={folder / _PRESET}",
            f"--indiceval-out={folder}",
            *([f"--indiceval-judge={self._named_judge}"] if self._named_judge else []),
            *more,
        ]
        environment = {k: v for k, v in os.environ.items() if k != "PYTEST_ADDOPTS"}
        # A judge that is a `callable` may lie beside the user's preset.
        paths = (str(self.file.folder.resolve()), environment.get("PYTHONPATH"))
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
        if quiet:
            environment["PYTHONIOENCODING"] = "utf-8"
        sys.stdout.flush()
        with subprocess.Popen(
            command,
            env=environment,
            stdout=subprocess.PIPE if quiet else None,
            stderr=subprocess.STDOUT if quiet else None,
            encoding="utf-8",
            errors="replace",
        ) as process:
            while True:
                # Ctrl-C reaches the audit too, which needs time to save what it has.
                with contextlib.suppress(KeyboardInterrupt):
                    printed, _ = process.communicate()
                    return subprocess.CompletedProcess(command, process.returncode, printed)


@contextlib.contextmanager
def new_folder(out: str | None) -> Iterator[Path]:
    """The folder for a new run. It is cleared away if no audit starts in it."""
    folder = Path(out) if out else next_numbered(Path(RUNS))
    check_unused(folder)
    ours = [folder / _PRESET, folder / REPLIES]
    if taken := [path for path in ours if path.exists()]:
        raise ConfigError(f"{taken[0]} is already there. Name a new or empty folder with --out.")
    is_new = not out or not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield folder
    finally:
        if not (folder / STARTED).exists():
            for path in ours:
                path.unlink(missing_ok=True)
            if is_new and not any(folder.iterdir()):
                folder.rmdir()


def located(name: str, file: PresetFile) -> str:
    """A path in a preset, as one that holds from any folder."""
    path = Path(file.locate(name))
    return str(path.resolve()) if path.exists() else name


def _anchored(model: Model, file: PresetFile) -> Json:
    keys = model.model_dump(exclude_unset=True)
    if rubrics := keys.get("rubrics"):
        keys["rubrics"] = {name: located(path, file) for name, path in rubrics.items()}
    backend, _, place = (model.model or "").partition("/")
    if backend == "local" and place and (folder := located(place, file)) != place:
        keys |= {"id": model.id or model.model, "model": f"local/{folder}"}
    return keys
