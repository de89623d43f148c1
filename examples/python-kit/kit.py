"""What the Python examples share: claiming, heartbeats, references, landing and reporting. It needs only the standard library."""

import hashlib
import json
import os
import signal
import sys
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from http.client import HTTPException
from pathlib import Path

LEASE_SECONDS = int(os.environ.get("AME_LEASE_SECONDS", 60))
WAIT_SECONDS = 30
LONGEST_PAUSE_SECONDS = 5
INGEST = "/api/v3.1/ingest"


class Refused(Exception):
    """AME answered with a 4xx, so asking again will not help."""


class Unsupported(Exception):
    """This agent cannot do the run, however often it is tried."""


class Stopped(Exception):
    """The run was cancelled, or its lease was lost."""


def token():
    """A token in a file is read each time, since it may have been replaced."""
    return os.environ.get("AME_TOKEN") or Path(os.environ["AME_TOKEN_FILE"]).read_text().strip()


def call(route, body=None):
    """Makes a request, and repeats it for as long as AME is away."""
    pause = 0.1
    while True:
        sent = token()
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(os.environ["AME_URL"].rstrip("/") + route, data, {"Authorization": "Bearer " + sent})
        try:
            with urllib.request.urlopen(request, timeout=WAIT_SECONDS + 15) as answer:
                return json.load(answer)
        except urllib.error.HTTPError as error:
            was_replaced = error.code == 401 and token() != sent
            if error.code < 500 and error.code != 429 and not was_replaced:
                raise Refused(error.read().decode()) from None
        except (OSError, HTTPException) as error:
            print("AME does not answer:", error, file=sys.stderr)
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


class Run:
    """A run that this agent holds."""

    def __init__(self, claimed, system, landing):
        self.claimed, self.landing = claimed, landing
        self.kind, self.definition, self.instruction = claimed["kind"], claimed.get("definition"), claimed.get("instruction")
        self.connection_route = "/api/v3/ingest/connection/for/" + system
        self.connection = None
        self.outputs = []
        self.last_filter_value = ""
        # Secrets that AME does not know, and so cannot take out of a failure.
        self.secrets = []
        # Steps that are safe only once AME has accepted the completion.
        self.afterwards = []
        self.over = threading.Event()

    def report(self, what, **fields):
        return call(f"{INGEST}/run/{self.claimed['id']}/{what}", {"lease": self.claimed["lease"], **fields})

    def keep_lease(self):
        while not self.over.wait(LEASE_SECONDS / 4):
            try:
                if self.report("heartbeat")["cancelled"]:
                    self.over.set()
            except Refused:
                self.over.set()

    def pause(self, seconds=0):
        """Waits, and raises Stopped if the run is no longer this agent's."""
        if self.over.wait(seconds):
            raise Stopped()

    def resolved(self, value):
        """Replaces each reference with its value. This example knows only env:, where AME_ALLOW allows it."""
        if isinstance(value, dict):
            return {key: self.resolved(inner) for key, inner in value.items()}
        if not isinstance(value, str) or not value.startswith("ame:ref:"):
            return value
        reference = value.removeprefix("ame:ref:")
        is_allowed = any(fnmatchcase(reference, allowed.strip()) for allowed in os.environ.get("AME_ALLOW", "").split(","))
        secret = os.environ.get(reference.removeprefix("env:"))
        if not is_allowed or not reference.startswith("env:") or not secret or secret == token():
            raise Unsupported(f"the reference {reference} is not set, or this agent's owner has not allowed it")
        self.secrets.append(secret)
        return secret

    def prepare(self):
        """The connection is read for each run, so that a new password takes effect at once."""
        self.connection = self.resolved(call(self.connection_route + "/decrypted"))
        parameters = (self.instruction or {}).get("parameters", {})
        for name, value in parameters.items():
            if value == self.definition["filterCondition"].get(name):  # or a source's cursor could spell a reference
                parameters[name] = self.resolved(value)

    @contextmanager
    def land(self, name):
        """Gives a file to write. Readers see all of it under its name, or nothing."""
        target = self.landing / name
        target.parent.mkdir(parents=True, exist_ok=True)
        unfinished = target.with_name(".unfinished-" + os.urandom(8).hex())
        try:
            with unfinished.open("x+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
                file.seek(0)
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            self.pause()
            unfinished.replace(target)
        finally:
            unfinished.unlink(missing_ok=True)
        directory = os.open(target.parent, os.O_RDONLY)
        os.fsync(directory)
        os.close(directory)
        self.outputs.append({"name": os.fsencode(name).decode(errors="replace"), "bytes": target.stat().st_size, "sha256": digest})

    def fail(self, error):
        text = str(error) or type(error).__name__
        for secret in self.secrets:
            for spelling in (secret, urllib.parse.quote_plus(secret), json.dumps(secret)[1:-1]):
                text = text.replace(spelling, "***")
        record = self.report("fail", error=text, retryable=not isinstance(error, Unsupported))
        # Only AME's copy is logged, since AME has taken its own secrets out of it.
        print(f"run {record['id']} failed:", record["attempts"][-1].get("error"), file=sys.stderr)


def work(run, do):
    threading.Thread(target=run.keep_lease, daemon=True).start()
    try:
        run.prepare()
        do(run)
        run.report("complete", lastFilterValue=run.last_filter_value, outputs=run.outputs)
    except Exception as error:
        run.fail(error)
    except KeyboardInterrupt:
        with suppress(Refused):
            run.report("fail", error="The agent was stopped.", interrupted=True)
        raise
    else:
        for step in run.afterwards:
            step()
    finally:
        run.over.set()


def main(do, supports):
    """Calls do for each run, until SIGINT or SIGTERM. The arguments SYSTEM and LANDING beat AME_SYSTEM and AME_LANDING."""
    system, landing = (sys.argv[1:] + [None, None])[:2]
    system = urllib.parse.quote(system or os.environ.get("AME_SYSTEM") or sys.exit("give SYSTEM and LANDING, or set AME_SYSTEM"))
    landing = Path(landing or os.environ.get("AME_LANDING", "landing"))
    claim = {"leaseSeconds": LEASE_SECONDS, "waitSeconds": WAIT_SECONDS, "supports": ["references", *supports]}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        while True:
            for claimed in call(f"{INGEST}/claim/for/{system}", claim)["runs"]:
                try:
                    work(Run(claimed, system, landing), do)
                except Refused as refusal:
                    print(f"run {claimed['id']} is no longer this agent's:", refusal, file=sys.stderr)
    except Refused as refusal:
        sys.exit(f"AME refused the claim: {refusal}")
    except KeyboardInterrupt:
        pass
