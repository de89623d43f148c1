"""Reads and writes JSON without passing a number through a float."""

import json


class Number(str):
    """A number, as its source has spelled it."""


def loads(content):
    return json.loads(content, parse_int=Number, parse_float=Number)


def dumps(value):
    if isinstance(value, Number):
        return str(value)
    if isinstance(value, dict):
        return "{" + ",".join(json.dumps(name) + ":" + dumps(inner) for name, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(dumps, value)) + "]"
    return json.dumps(value)
