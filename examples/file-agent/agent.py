#!/usr/bin/env python3
"""An example agent for the local operator, on Python's standard library alone.

It copies the files that no run has delivered into a landing directory. With masks or
a choice of columns it converts CSV files, as records.py beside it says.

    AME_URL=... AME_TOKEN=... agent.py SYSTEM LANDING
"""

import csv
import json
import os
import re
import shutil
import sys
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from datetime import datetime, timedelta, timezone
from http.client import HTTPException
from pathlib import Path

import records
from records import Unsupported

LEASE_SECONDS = 60
WAIT_SECONDS = 30
FILES_PER_REQUEST = 10_000
CLOCK_SKEW = timedelta(minutes=1)


class Refused(Exception):
    """AME answered with a 4xx, so asking again will not help."""


def token():
    """A token in a file is read each time, since it may have been replaced."""
    return os.environ.get("AME_TOKEN") or Path(os.environ["AME_TOKEN_FILE"]).read_text().strip()


def call(route, body=None):
    """Makes a request, and repeats it for as long as AME is away."""
    while True:
        sent = token()
        request = urllib.request.Request(
            os.environ["AME_URL"].rstrip("/") + route,
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": "Bearer " + sent},
        )
        try:
            with urllib.request.urlopen(request, timeout=WAIT_SECONDS + 15) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as error:
            was_replaced = error.code == 401 and token() != sent
            if error.code < 500 and error.code != 429 and not was_replaced:
                raise Refused(error.read().decode()) from None
        except (OSError, HTTPException) as error:
            print("AME does not answer:", error, file=sys.stderr)
        time.sleep(1)


def report(run, what, **fields):
    return call(f"/api/v3.1/ingest/run/{run['id']}/{what}", {"lease": run["lease"], **fields})


def keep_lease(run, over):
    """Sends heartbeats until `over` is set, and sets it if the lease is lost."""
    while not over.wait(LEASE_SECONDS / 4):
        try:
            if report(run, "heartbeat")["cancelled"]:
                over.set()
        except Refused:
            over.set()


def alternatives(pattern):
    """Expands each {a,b} of a glob, which pathlib does not know."""
    braces = re.search(r"\{([^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [whole for choice in braces[1].split(",") for whole in alternatives(before + choice + after)]


def matching(instruction):
    """Lists the files whose names the run asks for. A directory that cannot be read fails the run."""
    directory = Path(instruction["fullPath"])
    paths = list(directory.iterdir())
    if "filePattern" not in instruction:
        return sorted(path for path in paths if path.is_file() and instruction["fileName"] in path.name)
    patterns = alternatives(re.sub(r"\*\*$", "**/*", instruction["filePattern"]))
    return sorted({path for pattern in patterns for path in directory.glob(pattern) if path.is_file()})


def in_window(modified, window):
    """A file that is dated in the future would otherwise wait until then."""
    if "start" in window and modified <= datetime.fromisoformat(window["start"]):
        return False
    return modified <= datetime.fromisoformat(window["end"]) or modified > datetime.now(timezone.utc) + CLOCK_SKEW


def new_files(run):
    """Tells AME which files there are, and gives those that no run has delivered, by their path below fullPath."""
    instruction, found = run["instruction"], []
    for path in matching(instruction):
        status = path.stat()
        modified = datetime.fromtimestamp(status.st_mtime, timezone.utc)
        if in_window(modified, instruction["window"]):
            name = urllib.parse.quote(os.fsencode(path.relative_to(instruction["fullPath"])))  # a name need not be UTF-8
            found.append({"path": name, "size": status.st_size, "modifiedAt": modified.isoformat()})
    parts = [found[i : i + FILES_PER_REQUEST] for i in range(0, len(found), FILES_PER_REQUEST)] or [[]]
    wanted = [file for part in parts for file in report(run, "files", files=part)["files"]]
    return [Path(os.fsdecode(urllib.parse.unquote_to_bytes(file["path"]))) for file in wanted]


def land(source, target, write):
    """Writes under a hidden name and renames, so that readers see all of a file or nothing."""
    unfinished = target.with_name(".unfinished-" + os.urandom(8).hex())
    try:
        with source.open("rb") as reader, unfinished.open("xb") as writer:
            write(reader, writer)
            writer.flush()
            os.fsync(writer.fileno())
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
    directory = os.open(target.parent, os.O_RDONLY)
    os.fsync(directory)
    os.close(directory)
    return target.stat().st_size


def do(run, system, landing, over):
    """Does a run, and gives the files that it copied and their size."""
    connection = call(f"/api/v3/ingest/connection/for/{system}/decrypted")
    if run["kind"] == "probe":
        os.listdir(connection["FILE"]["StorageBasePath"])
        return [], 0
    instruction = run["instruction"]
    if "fullPath" not in instruction or instruction["parameters"].get("use_filename_timestamps") == "true" or run["definition"]["stopAtRow"] > 0:
        raise Unsupported("this example agent only reads local files, selected by when they were last changed")
    names, size = new_files(run), 0
    for name in names:
        if over.is_set():
            raise Refused("the lease was lost")
        landed_name = f"{run['alias']}_{instruction['suffix']}_{name.name}"
        write = shutil.copyfileobj
        if records.must_convert(run, name):
            landed_name = landed_name.removesuffix("." + instruction["outputFormat"]) + "." + instruction["outputFormat"]
            write = records.converter(run, name, connection.get("maskKey"))
        (landing / name.parent).mkdir(parents=True, exist_ok=True)
        size += land(instruction["fullPath"] / name, landing / name.with_name(landed_name), write)
    return [instruction["fullPath"] / name for name in names], size


def work(run, system, landing):
    over = threading.Event()
    threading.Thread(target=keep_lease, args=(run, over), daemon=True).start()
    try:
        files, size = do(run, system, landing, over)
    except (Unsupported, OSError, csv.Error) as error:
        report(run, "fail", error=str(error), retryable=isinstance(error, OSError))
        return
    finally:
        over.set()
    report(run, "complete", files=len(files), bytes=size)
    # Only an accepted completion makes it safe to remove the originals.
    if files and run["instruction"]["parameters"].get("delete") == "true":
        for path in files:
            path.unlink()


def main(system, landing):
    system, landing = urllib.parse.quote(system), Path(landing)
    landing.mkdir(parents=True, exist_ok=True)
    claim = {"leaseSeconds": LEASE_SECONDS, "waitSeconds": WAIT_SECONDS, "supports": ["probe", "files", "glob", "masks", "keyedMasks"]}
    while True:
        for run in call(f"/api/v3.1/ingest/claim/for/{system}", claim)["runs"]:
            try:
                work(run, system, landing)
            except Refused as error:
                print(f"run {run['id']} is no longer this agent's:", error, file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except Refused as refusal:
        sys.exit(f"AME refused the claim: {refusal}")
    except KeyboardInterrupt:
        pass
