"""Follows an instruction's paging, as docs/definitions.md specifies it."""

import re
import urllib.parse

from kit import Unsupported

LINK = re.compile(r'<([^>]*)>((?:[^<"]|"[^"]*")*)')
NEXT = re.compile(r';\s*rel\s*=\s*(?:next\b|"(?:[^"]*\s)?next[\s"])', re.IGNORECASE)
MORE = re.compile(r"(next_?(page|records)?_?(link|url|cursor|token)?|has_?more)$", re.IGNORECASE)


def at(value, path):
    """Gives the value at a path with dots, or None. A name may have dots itself, as @odata.nextLink does."""
    if not path or not isinstance(value, dict):
        return None
    if path in value:
        return value[path]
    for name, inner in value.items():
        if path.startswith(name + "."):
            return at(inner, path[len(name) + 1 :])
    return None


def with_query(url, parameters):
    """Adds parameters to a URL, in place of any with their names. The others stay as they are spelled."""
    address, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and urllib.parse.unquote(pair.partition("=")[0]) not in parameters]
    added = [urllib.parse.urlencode({name: value}, quote_via=urllib.parse.quote) for name, value in parameters.items()]
    return urllib.parse.quote(address + "?" + "&".join(kept + added), safe="%/:=&?~+!$,;'@()*[]").removesuffix("?")


def records_in(answer, path):
    if not path:
        return answer if isinstance(answer, list) else [answer]
    records = at(answer, path)
    if not isinstance(records, list):  # taken as empty, a misspelt path would lose every record
        raise Unsupported(f"the answer has no list at the recordsPath {path}")
    return records


def next_link(headers):
    links = LINK.findall(", ".join(headers.get_all("Link", [])))
    return next((url for url, attributes in links if NEXT.search(attributes)), None)


def says_more(answer):
    """A misspelt nextPath looks like a last page, so this looks for the usual signs of a next one."""
    fields = answer.items() if isinstance(answer, dict) else ()
    return any(value and (MORE.search(name) or says_more(value)) for name, value in fields)


def followed(url, link):
    """Gives a link as a whole URL. It must stay at its server, or the credentials would go to another."""
    target = urllib.parse.urljoin(url, link)
    if urllib.parse.urlsplit(target.lower())[:2] != urllib.parse.urlsplit(url.lower())[:2]:
        raise Unsupported("the next page is at another server")
    return target


def pages(instruction, get):
    """Gives each answer with its records."""
    paging = instruction.get("paging", {"type": None})
    kind, url, parameters = paging["type"], instruction["url"], dict(instruction.get("parameters", {}))
    position, before, asked = paging.get("start", 0), None, set()
    while True:
        if kind in ("offset", "page"):
            parameters[paging["parameter"]] = str(position)
        asked.add(with_query(url, parameters))
        answer, headers = get(url, parameters)
        records = records_in(answer, instruction.get("recordsPath"))
        if records and records == before:
            raise Unsupported("two pages are the same, so the source does not page as paging says")
        before = list(records)
        if kind in ("offset", "page"):
            position += len(records) if kind == "offset" else 1
            following = bool(records)
        elif kind == "link":
            following = next_link(headers)
        elif "recordField" in paging:
            following = records and (at(records[-1], paging["recordField"]) or missing(paging["recordField"]))
        else:
            following = at(answer, paging.get("nextPath"))
        yield answer, records
        if not following:
            if kind and len(asked) == 1 and records and (next_link(headers) or says_more(answer)):
                raise Unsupported("the first page tells of another, and paging does not find it: check its type and nextPath")
            return
        if kind in ("link", "nextUrl"):
            url = followed(url, following)
            parameters = parameters if instruction["method"] == "POST" else {}  # the link has the whole query
        elif kind == "cursor":
            parameters[paging["parameter"]] = str(following)
        if kind not in ("offset", "page") and with_query(url, parameters) in asked:
            if records:
                raise Unsupported("the next page is one that was read, so the source does not page as paging says")
            return


def missing(field):
    raise Unsupported(f"a page's last record has no {field}, which paging needs as its cursor")
