#!/usr/bin/env python3
"""An example agent for the local operator, on Python's standard library alone.

It copies the files that no run has delivered into a landing directory. With masks or
a choice of columns it converts CSV files, as records.py beside it says.

    AME_URL=... AME_TOKEN=... agent.py SYSTEM LANDING
"""

import os
import re
import shutil
import sys
import urllib.parse
from datetime import datetime, timedelta, timezone
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "python-kit"))
import kit
import records

FILES_PER_REQUEST = 10_000
CLOCK_SKEW = timedelta(minutes=1)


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
    instruction, found = run.instruction, []
    for path in matching(instruction):
        status = path.stat()
        modified = datetime.fromtimestamp(status.st_mtime, timezone.utc)
        if in_window(modified, instruction["window"]):
            name = urllib.parse.quote(os.fsencode(path.relative_to(instruction["fullPath"])))  # a name need not be UTF-8
            found.append({"path": name, "size": status.st_size, "modifiedAt": modified.isoformat()})
    parts = [found[i : i + FILES_PER_REQUEST] for i in range(0, len(found), FILES_PER_REQUEST)] or [[]]
    wanted = [file for part in parts for file in run.report("files", files=part)["files"]]
    return [Path(os.fsdecode(urllib.parse.unquote_to_bytes(file["path"]))) for file in wanted]


def do(run):
    if run.kind == "probe":
        return os.listdir(run.connection["FILE"]["StorageBasePath"])
    instruction = run.instruction
    if "fullPath" not in instruction or instruction["parameters"].get("use_filename_timestamps") == "true" or run.definition["stopAtRow"] > 0:
        raise kit.Unsupported("this example agent only reads local files, selected by when they were last changed")
    for name in new_files(run):
        source = instruction["fullPath"] / name
        landed_name = f"{run.claimed['alias']}_{instruction['suffix']}_{name.name}"
        write = shutil.copyfileobj
        if records.must_convert(run, name):
            landed_name = landed_name.removesuffix("." + instruction["outputFormat"]) + "." + instruction["outputFormat"]
            write = records.converter(run, name, run.connection.get("maskKey"))
        with source.open("rb") as reader, run.land(name.with_name(landed_name)) as writer:
            write(reader, writer)
        if instruction["parameters"].get("delete") == "true":
            run.afterwards.append(source.unlink)


if __name__ == "__main__":
    kit.main(do, ["probe", "files", "glob", "masks", "keyedMasks"])
