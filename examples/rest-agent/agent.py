#!/usr/bin/env python3
"""An example agent for REST APIs, on Python's standard library alone. It lands each run's records as JSON lines.

    AME_URL=... AME_TOKEN=... agent.py SYSTEM LANDING
"""

import sys
import urllib.error
import urllib.parse
import urllib.request
from datetime import datetime
from decimal import Decimal
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent / "python-kit"))
import exact_json
import kit
import masks
import paging

TRIES = 6
# These properties are for the agent, and the rest for the token request.
OWN_PROPERTIES = {"bearer_token", "token_auth_method", "verify_ssl"}


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """A redirect would take the credentials along to any host."""

    def redirect_request(self, *_):
        return None


class Source:
    def __init__(self, run):
        self.run, self.api = run, run.connection["API"]
        self.properties = self.api["APIConnectionProperties"]
        if {"private_key", "cert_file"} & set(self.properties):
            raise kit.Unsupported("this example agent signs no JWT and sends no client certificate")
        self.uses_oauth = self.api["APIAuthMethod"] in ("OAuth 2.0", "Basic") and bool(self.api["APITokenUrl"])
        self.token = self.new_token() if self.uses_oauth else self.properties.get("bearer_token")

    def new_token(self):
        form = {name: value for name, value in self.properties.items() if name not in OWN_PROPERTIES}
        issued, _ = self.send(urllib.request.Request(self.api["APITokenUrl"], urllib.parse.urlencode(form).encode()))
        self.run.secrets += [issued[name] for name in ("access_token", "refresh_token") if issued.get(name)]
        if "refresh_token" in form and issued.get("refresh_token"):  # the old one may be spent, so this comes first
            kit.call(self.run.connection_route + "/refresh-token", {"refresh_token": issued["refresh_token"]})
            self.properties["refresh_token"] = issued["refresh_token"]
        return issued["access_token"]

    def send(self, request):
        """Gives the answer and its headers. It waits as long as a busy source asks."""
        for tried in range(1, TRIES + 1):
            self.run.pause()
            try:
                with urllib.request.build_opener(NoRedirects).open(request, timeout=120) as answer:
                    return exact_json.loads(answer.read() or "[]"), answer.headers
            except urllib.error.HTTPError as error:
                if error.code not in (429, 502, 503, 504) or tried == TRIES:
                    error.msg += ": " + error.read(100_000).decode(errors="replace")
                    raise
                wait = error.headers.get("Retry-After", "")
                self.run.pause(int(wait) if wait.isdigit() else 2**tried)

    def get(self, url, parameters, may_renew=True):
        headers = {name: value for name, value in self.api["APIHeader"].items() if name not in ("method", "allow_redirects")}
        if self.token:
            headers["Authorization"] = "Bearer " + self.token
        request = urllib.request.Request(paging.with_query(url, parameters), headers=headers)
        if self.api["APIHeader"].get("method") == "post":
            body = {name: exact_json.loads(value) if "{" in value and "}" in value else value for name, value in parameters.items()}
            request = urllib.request.Request(url, exact_json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
        try:
            return self.send(request)
        except urllib.error.HTTPError as error:
            if error.code != 401 or not self.uses_oauth or not may_renew:
                raise
        self.token = self.new_token()
        return self.get(url, parameters, may_renew=False)


def note_cursor(run, holder):
    """Keeps the highest number or time, or the last opaque value."""
    value = paging.at(holder, run.instruction.get("filterOutput"))
    order = {"number": Decimal, "timestamp": datetime.fromisoformat}.get(run.definition.get("filterType"))
    if value not in (None, "") and (not order or not run.last_filter_value or order(value) > order(run.last_filter_value)):
        run.last_filter_value = str(value)


def do(run):
    source = Source(run)
    if run.kind == "probe":
        return source.uses_oauth or source.get(source.api["APIUrl"], {})
    definition, rows = run.definition, 0
    if run.instruction["outputFormat"] != "json" or definition["enableCDC"] or definition["stopAtRow"] > 0 or definition["substitutions"]:
        raise kit.Unsupported("this example agent writes JSON, with no enableCDC, stopAtRow or substitutions")
    with run.land(run.instruction["outputFileName"]) as file:
        for answer, records in paging.pages(run.instruction, source.get):
            note_cursor(run, answer)
            for record in records:
                note_cursor(run, record)
                file.write(exact_json.dumps(masks.landed(record, run)).encode() + b"\n")
                rows += 1
    run.outputs[-1]["rows"] = rows


if __name__ == "__main__":
    kit.main(do, ["probe", "paging", "cursor", "overlap", "masks", "keyedMasks"])
