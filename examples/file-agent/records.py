"""Converts a CSV file to JSON lines or CSV, with its export's masks and choice of columns. No error quotes a value."""

import csv
import io
import json
import re

from kit import Unsupported
from masks import keeps, masked

KNOWN_OPTIONS = {"delete", "start_timestamp", "end_timestamp", "use_filename_timestamps", "csv_delimiter", "file_encoding"}


def must_convert(run, name):
    """A file can be copied as it is only if nothing is to be hidden, left out or rewritten."""
    definition, instruction = run.definition, run.instruction
    if instruction["outputFormat"] == "binary":
        return False
    picks_columns = definition["inclColumns"] != ["*"] or definition["exclColumns"]
    return bool(instruction.get("masks") or picks_columns or definition["substitutions"] or name.suffix[1:] != instruction["outputFormat"])


def converter(run, name, key):
    """Gives a function that reads a CSV file and writes what is to land of it."""
    definition, instruction = run.definition, run.instruction
    options = instruction["parameters"]
    if name.suffix.lower() not in (".csv", ".tsv", ".txt") or definition["substitutions"] or set(options) - KNOWN_OPTIONS:
        raise Unsupported("this example agent converts only CSV files with a header, and knows no reader options but csv_delimiter and file_encoding")

    def convert(reader, writer):
        encoding = options.get("file_encoding", "utf-8").replace("utf-8", "utf-8-sig")
        rows = csv.reader(io.TextIOWrapper(reader, encoding, newline=""), delimiter=options.get("csv_delimiter", ",").replace("\\t", "\t"), strict=True)
        out = io.TextIOWrapper(writer, "utf-8", newline="")
        try:
            header = [column.strip() for column in next(rows, [])]
            write_records(out, instruction["outputFormat"], header, rows, plan_columns(header, run), key)
        except csv.Error as error:
            raise Unsupported(f"{name} cannot be read as CSV: {error}") from None
        except UnicodeError:
            raise Unsupported(f"{name} is not in {options.get('file_encoding', 'utf-8')}: set file_encoding") from None
        finally:
            out.detach()

    return convert


def plan_columns(header, run):
    """Gives the place and the mask of each column that lands. A mask finds its column in any letter case."""
    masks = {mask["column"].casefold(): mask for mask in run.instruction.get("masks", [])}
    names = [column.casefold() for column in header]
    # With the wrong delimiter a column only seems to be missing.
    unsplit = [part.strip(' "') for name in names for part in re.split(r"[,;|\t]", name)]
    for name, mask in masks.items():
        if header and name not in names and (name in unsplit or not mask.get("ifPresent")):
            raise Unsupported(f"the masked column {mask['column']} is not in the file's header: check its name, and csv_delimiter")
    return [(place, masks.get(name)) for place, name in enumerate(names) if keeps(run.definition, name)]


def write_records(out, output_format, header, rows, columns, key):
    names = [header[place] for place, _ in columns]
    table = csv.writer(out, lineterminator="\n")
    if output_format == "csv" and header:
        table.writerow(names)
    for row in rows:
        if len(row) <= 1 and not "".join(row).strip():
            continue
        # With a field too many or too few, a masked value could stand in another's place.
        if len(row) != len(header):
            raise Unsupported(f"line {rows.line_num} has {len(row)} fields, and the header {len(header)}")
        # An empty field is null, which stays null.
        values = [masked(mask, row[place], key) if mask and row[place] else row[place] or None for place, mask in columns]
        if output_format == "csv":
            table.writerow(values)
        else:
            out.write(json.dumps(dict(zip(names, values)), ensure_ascii=False) + "\n")
