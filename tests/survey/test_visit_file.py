import io
import itertools
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from survey.painted import edit, painted
from weedlens import WeedlensError
from weedlens.survey import visit_file
from weedlens.survey.intake import measure
from weedlens.survey.records import Result
from weedlens.survey.shelf import Shelf
from weedlens.survey.visit import Visit
from weedlens_app.streamlit_ui.visits.views import sheet

# Imports the store once, then forks a fresh editor for each line that it reads.
EDITOR = """
import itertools, os, sys
from pathlib import Path
from weedlens.survey.visit import Reviewer, Visit

for line in sys.stdin:
    if not (child := os.fork()):
        visit = Visit(Path(sys.argv[1]))
        os.write(1, b"%d\\n" % os.getpid())
        for number in itertools.count():
            key = f"drawn/{line.strip()}-{number}"
            plant = {"action": "plant", "key": key, "label": "dock", "xyxy": (0, 0, 9, 9)}
            visit.edit(1 + int(line) % 10, plant, Reviewer("Ana", "one"), 0)
            os.write(1, key.encode() + b"\\n")
    os.waitpid(child, 0)
    os.write(1, b"dead\\n")
"""


@pytest.fixture
def visit(make_visit):
    visit = make_visit({f"{n}.png": painted(1, seed=n) for n in range(10)}, field="North")
    edit(visit, 1, "note", text="wet")
    return visit


def run_sql(path, statement):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(statement)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
def test_fifty_kills_during_edits_lose_no_confirmed_change(visit):
    confirmed, chance = set(), random.Random(0)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", EDITOR, visit.path], **pipes) as editors:
        for turn in range(50):
            print(turn, file=editors.stdin, flush=True)
            editor = int(editors.stdout.readline())
            confirmed.add(editors.stdout.readline().strip())
            time.sleep(chance.uniform(0, 0.02))
            os.kill(editor, signal.SIGKILL)
            confirmed.update(line.strip() for line in iter(editors.stdout.readline, "dead\n"))
            reopened = Visit(visit.path, thorough=True)
            assert confirmed <= {key for review in reopened.reviews() for key in review.corrections.plants}
    assert len(confirmed) >= 50


def test_reviewers_who_save_at_the_same_moment_all_keep_their_changes(visit):
    def draw(name):
        for number in range(8):
            edit(
                Visit(visit.path),
                2,
                by=name,
                seen=0,
                key=f"drawn/{name}{number}",
                label="dock",
                xyxy=(0, 0, 9, 9),
            )

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(draw, "ABC"))
    assert len(visit.review(2).corrections.plants) == 24


def test_a_downloaded_visit_uploads_as_a_copy_with_everything(visit, tmp_path):
    visit.copy_to(tmp_path / "copy")
    with (tmp_path / "copy").open("rb") as file:
        copy = Shelf(visit.path.parent).receive(file, "../../North.weedlens")
    assert copy.path.parent == visit.path.parent and copy.path != visit.path
    assert (copy.settings().field, copy.review(1).corrections.note) == ("North", "wet")
    assert copy.original(copy.review(3)) == painted(1, seed=2)


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda path: path.write_bytes(b""), "not a weedlens visit"),
        (lambda path: path.write_bytes(painted()), "not a weedlens visit"),
        (lambda path: path.write_bytes(path.read_bytes()[:100_000]), "damaged"),
        (
            lambda path: path.write_bytes((data := path.read_bytes())[:16384] + bytes(len(data) - 16384)),
            "damaged",
        ),
        (lambda path: run_sql(path, "PRAGMA user_version = 2; PRAGMA journal_mode = WAL"), "newer weedlens"),
        (lambda path: run_sql(path, "CREATE VIEW extra AS SELECT 1"), "damaged"),
        (lambda path: run_sql(path, "UPDATE changes SET change = '{}'"), "damaged"),
        (lambda path: run_sql(path, "UPDATE settings SET value = '{'"), "damaged"),
        (lambda path: run_sql(path, "UPDATE results SET result = replace(result, 'dock', 'oak')"), "damaged"),
        (lambda path: run_sql(path, "UPDATE originals SET data = x'00' WHERE photo = 1"), "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_and_left_untouched(visit, harm, cause):
    harm(visit.path)
    before = visit.path.read_bytes()
    with pytest.raises(WeedlensError, match=cause):
        opened = Visit(visit.path)
        opened.original(opened.reviews()[0])
    with pytest.raises(WeedlensError, match=rf"mine\.weedlens.*{cause}"):
        Shelf(visit.path.parent).receive(io.BytesIO(before), "mine.weedlens")
    assert visit.path.read_bytes() == before and list(visit.path.parent.iterdir()) == [visit.path]


def test_a_key_names_nothing_outside_the_shelf(visit, tmp_path):
    with pytest.raises(WeedlensError, match="no such visit"):
        Shelf(tmp_path / "other").open(f"../visits/{visit.path.stem}")


def test_the_next_photo_and_an_edit_take_no_more_work_with_1000_photos_than_with_100(visit, monkeypatch):
    steps, connect = itertools.count(), visit_file.connect
    photo, model = measure("photo.png", painted()), visit.settings().model

    def unhurried(path):
        (database := connect(path)).execute("PRAGMA synchronous = OFF")
        return database

    def counting(path):
        (database := connect(path)).set_progress_handler(lambda: next(steps) and None, 1)
        return database

    def work_with(photos):
        monkeypatch.setattr(visit_file, "connect", unhurried)
        for number in range(visit.photo_count(), photos):
            added = visit.add(replace(photo, record=photo.record.model_copy(update={"name": str(number)})))
            visit.save_result(added, model.key, Result())
            edit(visit, added, "check")
        monkeypatch.setattr(visit_file, "connect", counting)
        start = next(steps)
        sheet(review := visit.review(photos - 5), "Ana")
        visit.original(review)
        sheet(edit(visit, photos - 5, "note", text="here"), "Ana")
        return next(steps) - start  # instructions of SQLite's virtual machine

    few = work_with(100)
    assert 100 < work_with(1000) <= few
