"""Applies masks and a choice of columns, as docs/masks.md specifies them. No error quotes a value."""

import hashlib
import hmac
import re
from decimal import ROUND_HALF_UP, Decimal, localcontext

import exact_json
from kit import Unsupported

NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?")


def masked(mask, text, key):
    """Masks the text of a value that is not null."""
    param = mask.get("param", "")
    if mask["algorithm"] == "hash":
        digest = hmac.new(key.encode(), digestmod="sha256") if mask.get("keyed") else hashlib.sha256()
        digest.update(text.encode())
        return digest.hexdigest()[: int(param or 64)]
    if mask["algorithm"] == "partial":
        keep = int(param or 3)
        if len(text) <= 2 * keep:
            keep = 0  # or all of it would show
        return text[:keep] + "*" * (len(text) - 2 * keep) + text[len(text) - keep :]
    if mask["algorithm"] == "redact":
        return param or "[REDACTED]"
    if mask["algorithm"] != "round" or not NUMBER.fullmatch(text):
        raise Unsupported(f"the {mask['algorithm']} mask of {mask['column']} met a value that it cannot take")
    with localcontext() as exact:
        exact.prec = len(text) + 2000
        steps = (Decimal(text) / Decimal(param)).to_integral_value(ROUND_HALF_UP)
        return format((steps * Decimal(param) + 0).normalize(), "f")


def keeps(definition, name):
    """Tells whether a column lands. Names match in any letter case."""
    included = [column.casefold() for column in definition["inclColumns"]]
    excluded = [column.casefold() for column in definition["exclColumns"]]
    return ("*" in included or name.casefold() in included) and name.casefold() not in excluded


def text_of(value):
    """Gives the text that a mask takes. That of an object or a list is its JSON."""
    if isinstance(value, exact_json.Number):
        with localcontext() as exact:
            exact.prec = len(value) + 2000
            return format((Decimal(value) + 0).normalize(), "f")
    return value if isinstance(value, str) else exact_json.dumps(value)


def hidden(value, path, mask, key):
    """Gives a copy of a value with a mask applied at a path, also in each item of a list on the way."""
    if isinstance(value, list):
        return [hidden(item, path, mask, key) for item in value]
    if value is None:
        return None
    changed = {}
    for name, inner in value.items() if isinstance(value, dict) else ():
        if name.casefold() == path:
            spelled = exact_json.Number if mask["algorithm"] == "round" else str
            changed[name] = None if inner is None else spelled(masked(mask, text_of(inner), key))
        elif path.startswith(name.casefold() + "."):
            changed[name] = hidden(inner, path[len(name.casefold()) + 1 :], mask, key)
    if not changed and not mask.get("ifPresent"):
        raise Unsupported(f"the masked field {mask['column']} is not in a record")
    return {**value, **changed} if changed else value


def landed(record, run):
    """Gives what is to land of a record of JSON."""
    for mask in run.instruction.get("masks", []):
        record = hidden(record, mask["column"].casefold(), mask, run.connection.get("maskKey"))
    if not isinstance(record, dict):
        return record
    return {name: value for name, value in record.items() if keeps(run.definition, name)}
