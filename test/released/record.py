#!/usr/bin/env python3
"""Has a released binary write a database, and records that with the binary's own answers.

    record.py PATH/TO/ame 0.2.0

writes 0.2.0.sql and 0.2.0.json beside this file. The key and the tokens in them are for the tests only.
"""
import datetime
import json
import os
import pathlib
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request

INGEST = "/api/v3.1/ingest"
CONNECTIONS = "/api/v3/ingest/connection/for/"
DATABASE = {"Type": "DB", "timezone": "UTC", "DB": {
    "DBNm": "shop", "DBServerAddr": "db.example.test", "DBServerPort": 5432, "DBUsr": "ingest", "DBUsrPwd": "marker-password"}}
WEB = {"Type": "API", "timezone": "UTC", "API": {"APIUrl": "https://api.example.test", "APIAuthMethod": "None"}}
BY_ID = {"fromClause": "public.orders", "filterColumn": "id", "suffix": "[__SCHEDULEDTIME_AS_EPOCHMS__]", "scheduleCycle": "never"}
BY_SLOT = {"fromClause": "public.orders", "suffix": "[__SCHEDULEDTIME_AS_EPOCH__]",
           "whereClause": "WHERE placed >= '[__SCHEDULEDTIME_MINUS_1_DAYS__]' AND placed < '[__SCHEDULEDTIME__]'"}
MASKS = [{"column": "email", "algorithm": "hash", "keyed": False}]


class Caller:
    def __init__(self, url, token):
        self.url = url
        self.token = token

    def __call__(self, method, path, body=None):
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(self.url + path, data, {"Authorization": "Bearer " + self.token}, method=method)
        try:
            return json.loads(urllib.request.urlopen(request).read() or "null")
        except urllib.error.HTTPError as refusal:
            sys.exit(f"{method} {path}: {refusal.read()}")


class Scenario:
    def __init__(self, admin):
        self.admin = admin
        token = admin("POST", "/api/v3/auth/token", {"name": "agent", "role": "agent", "systems": ["Shop", "Desk", "Crm", "Slots", "Hr"]})
        self.agent = Caller(admin.url, token["token"])
        self.runs = {}

    def save(self, export, definition):
        self.admin("POST", f"{INGEST}/definition/for/{export}", definition)

    def claim(self, system, **more):
        return self.agent("POST", f"{INGEST}/claim/for/{system}", {"leaseSeconds": 86400, **more})["runs"][0]

    def start(self, export):
        self.admin("POST", f"{INGEST}/run/for/{export}")
        return self.claim(export.split("/")[0])

    def report(self, run, what, **fields):
        self.agent("POST", f"{INGEST}/run/{run['id']}/{what}", {"lease": run["lease"], **fields})
        return run

    def watermarks(self):
        mark = f"{INGEST}/watermark/for/Shop/Orders"
        self.admin("POST", CONNECTIONS + "Shop", DATABASE)
        self.save("Shop/Again", {**BY_ID, "lastFilterValue": "100"})
        self.runs["ofADeletedExport"] = self.report(self.start("Shop/Again"), "fail", error="no table", retryable=False)
        self.admin("DELETE", f"{INGEST}/definition/for/Shop/Again")
        self.save("Shop/Again", {**BY_ID, "lastFilterValue": "200"})
        self.runs["failed"] = self.report(self.start("Shop/Again"), "fail", error="password marker-password", retryable=False)
        self.save("Shop/Deleted", BY_ID)
        self.admin("DELETE", f"{INGEST}/definition/for/Shop/Deleted")
        self.save("Shop/Paused", BY_ID)
        self.admin("POST", f"{INGEST}/pause/for/Shop/Paused")

        self.save("Shop/Orders", {**BY_ID, "lastFilterValue": "5"})
        self.runs["succeeded"] = self.report(self.start("Shop/Orders"), "complete", lastFilterValue="42", rows=7)
        self.admin("DELETE", mark + "?reason=again")
        version = self.admin("PUT", mark, {"lastFilterValue": "10", "reason": "rewound"})["stateVersion"]
        self.agent("POST", mark, {"lastFilterValue": "11", "stateVersion": version})
        self.agent("POST", mark, {"lastFilterValue": "12", "lastExecution": now(), "rows": 1})
        self.runs["live"] = self.start("Shop/Orders")
        self.admin("POST", f"{INGEST}/run/for/Shop")
        self.runs["liveProbe"] = self.claim("Shop", supports=["probe"])
        self.agent("GET", CONNECTIONS + "Shop/decrypted")

    def secrets(self):
        self.admin("POST", CONNECTIONS + "Desk", WEB)
        self.save("Desk/Tickets", {"apiPath": "/tickets", "suffix": "fixed", "scheduleCycle": "never", "filterCondition": {"api_key": "marker-parameter"}})
        self.runs["sealed"] = self.report(self.start("Desk/Tickets"), "complete")
        self.runs["retrying"] = self.report(self.start("Desk/Tickets"), "fail", error="try later")

    def slots(self):
        self.admin("POST", CONNECTIONS + "Slots", DATABASE)
        self.save("Slots/Minutely", {**BY_SLOT, "scheduleCycle": "minute"})
        self.runs["blocking"] = self.report(self.claim("Slots", waitSeconds=70), "fail", error="down", retryable=False)
        self.save("Slots/Daily", {**BY_SLOT, "scheduleCycle": "daily"})
        self.admin("POST", f"{INGEST}/run/for/Slots/Daily", {"from": "2026-08-01", "to": "2026-08-08"})
        self.report(self.claim("Slots"), "complete")
        self.runs["liveBackfill"] = self.claim("Slots")

    def discover(self, **tables):
        self.agent("POST", f"{INGEST}/catalog/for/Crm", {"tables": [
            {"schema": "crm", "name": name, "columns": [{"name": column, "type": "integer"} for column in columns.split()]}
            for name, columns in tables.items()]})

    def holds(self):
        self.admin("POST", CONNECTIONS + "Crm", DATABASE)
        self.discover(kept="id", missing="id", dismissed="id", unselected="id", people="id email", staff="id email")
        selection = {"tables": ["crm.*"], "exclude": ["crm.people", "crm.staff"], "schemaRefresh": "never", "defaults": {"scheduleCycle": "never", "filterColumn": "id"}}
        self.admin("POST", f"{INGEST}/selection/for/Crm", selection)
        for table in "people", "staff":
            self.save("Crm/" + table, {**BY_ID, "fromClause": "crm." + table, "masks": MASKS})
        self.admin("PUT", f"{INGEST}/watermark/for/Crm/Crm.crm.unselected", {"lastFilterValue": "3", "reason": "read"})
        selection["exclude"].append("crm.unselected")
        self.admin("POST", f"{INGEST}/selection/for/Crm", selection)
        self.discover(kept="id", unselected="id", people="id mail")
        for drift in self.admin("GET", f"{INGEST}/drift/for/Crm")["items"]:
            if drift["table"] == "crm.dismissed":
                self.admin("POST", f"{INGEST}/drift/{drift['id']}/resolve", {"action": "accept"})

    def protects_columns(self):
        """From 0.5.0 on, an export that passes a mask by is refused."""
        return tuple(map(int, sys.argv[2].split("."))) >= (0, 5, 0)

    def masks(self):
        """Leaves masks of each origin, exports that pass them by, mappings, and a rename that waits for a review."""
        def discover(**tables):
            self.agent("POST", f"{INGEST}/catalog/for/Hr", {"tables": [
                {"schema": "hr", "name": name, "columns": [{"name": column, "type": "text"} for column in columns.split()]}
                for name, columns in tables.items()]})

        def resolve(table, to):
            drift = next(drift for drift in self.admin("GET", f"{INGEST}/drift/for/Hr")["items"] if drift["table"] == table)
            self.admin("POST", f"{INGEST}/drift/{drift['id']}/resolve", {"to": to})

        self.admin("POST", CONNECTIONS + "Hr", DATABASE)
        steady = {"people": "id email", "p_named": "id email", "other": "id"}
        discover(**steady, p_mapped="id email", p_old="id email", p_waiting="id email")
        self.admin("POST", f"{INGEST}/selection/for/Hr", {"schemaRefresh": "never", "defaults": {"scheduleCycle": "never"}, "tables": [
            "hr.*", {"name": "hr.p_*", "masks": MASKS}, {"name": "hr.p_named", "maxAttempts": 1}]})
        whole = {"fromClause": "hr.people", "suffix": "[__SCHEDULEDTIME_AS_EPOCHMS__]", "scheduleCycle": "never"}
        self.save("Hr/Masked", {**whole, "masks": MASKS})
        self.save("Hr/Clear" + ("?unmask=hr.people.email" if self.protects_columns() else ""), whole)
        self.admin("POST", f"{INGEST}/run/for/Hr/Masked")
        self.report(self.claim("Hr", supports=["masks"]), "complete")
        discover(**steady, p_mapped="id mail", p_new="id email", p_waiting="id address")
        resolve("hr.p_mapped", "mail")
        resolve("hr.p_old", "hr.p_new")

    def deleted_system(self):
        self.admin("POST", CONNECTIONS + "Gone", DATABASE)
        self.runs["ofADeletedSystem"] = self.admin("POST", f"{INGEST}/run/for/Gone", {"kind": "discover"})
        self.admin("DELETE", "/api/v3/ingest/system/Gone")

    def answers(self, until):
        paths = ["/api/v3/ingest/system", "/api/v3/audit?limit=1000", "/api/v3/auth/token", "/api/v3/key", f"{INGEST}/run",
                 f"{INGEST}/status?from=2026-08-01&to={until}", f"{INGEST}/definition/for/Shop/Deleted/history"]
        paths += [f"{INGEST}/{kind}/for/Crm" for kind in ("catalog", "selection", "drift")]
        paths += [f"{INGEST}/run?{query}" for query in ("status=running", "status=failed", "alias=again", "system=Desk")]
        paths += [f"{INGEST}/run/{run['id']}" for run in self.runs.values()]
        for system in "Shop", "Desk", "Crm", "Slots":
            paths += [CONNECTIONS + system, f"{INGEST}/definition/for/{system}"]
            for definition in self.admin("GET", f"{INGEST}/definition/for/{system}"):
                paths.append(f"{INGEST}/watermark/for/{system}/{definition['alias']}/history")
        return {path: self.admin("GET", path) for path in paths}


def now():
    return datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def record(url, data_dir, output):
    scenario = Scenario(Caller(url, (data_dir / "admin.token").read_text().strip()))
    scenario.slots()
    scenario.watermarks()
    scenario.secrets()
    scenario.holds()
    scenario.masks()
    scenario.deleted_system()
    at = now()
    answers = scenario.answers(at)
    facts = {"at": at, "key": (data_dir / "ame.key").read_text().strip(), "admin": scenario.admin.token, "agent": scenario.agent.token,
             "runs": {name: {"id": run["id"], "lease": run.get("lease", "")} for name, run in scenario.runs.items()}}
    lines = ",\n".join(f"{json.dumps(path)}: {json.dumps(answer, separators=(',', ':'))}" for path, answer in answers.items())
    pathlib.Path(f"{output}.json").write_text(json.dumps(facts, indent=1)[:-2] + ',\n "answers": {\n' + lines + "\n}}\n")

    dump = subprocess.check_output(["pg_dump", "--data-only", "--column-inserts", "--rows-per-insert=1000", "--exclude-table=schema_versions*",
                                    "--host", data_dir / "postgres", "--username", "ame", "postgres"], text=True)
    statements = [line for line in dump.splitlines() if line and not line.startswith(("--", "SET ", "\\", "SELECT pg_catalog.set_config"))]
    pathlib.Path(f"{output}.sql").write_text("\n".join(statements) + "\n")


def main(binary, release):
    with socket.socket() as free, tempfile.TemporaryDirectory() as data_dir:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
        free.close()
        environment = {"PATH": os.environ["PATH"], "AME_LISTEN": address, "AME_DATA_DIR": data_dir, "AME_LOG_LEVEL": "error"}
        server = subprocess.Popen([binary, "serve"], env=environment)
        try:
            while server.poll() is None and not os.path.exists(data_dir + "/admin.token"):
                time.sleep(0.2)
            record("http://" + address, pathlib.Path(data_dir), pathlib.Path(__file__).parent / release)
        finally:
            server.terminate()
            server.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
