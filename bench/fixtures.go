package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
)

const (
	ingest = "/api/v3.1/ingest"

	connectionDocument = `{"Type":"DB","timezone":"Europe/Stockholm","DB":{"DBNm":"erp","DBServerAddr":"db.example.test",` +
		`"DBServerPort":"5432","DBUsr":"ingest","DBUsrPwd":"a password"}}`
)

// estate is a number of systems with the same number of exports each.
type estate struct{ systems, perSystem int }

var usual = estate{200, 50}

func (e estate) size() int { return e.systems * e.perSystem }

func systemName(system int) string { return fmt.Sprintf("System%04d", system) }

// names gives the system and alias of an export by its number.
func (e estate) names(export int) (system, alias string) {
	system = systemName(export / e.perSystem)
	return system, fmt.Sprintf("%s.Table%06d", system, export%e.perSystem)
}

// path gives an export's place below a route such as /definition/for.
func (e estate) path(route string, export int) string {
	system, alias := e.names(export)
	return ingest + route + "/" + system + "/" + alias
}

// definition gives a usual document, which differs for each version.
// Its versions differ in a comment, so that each is checked as new SQL and needs no choice about its watermark.
func (e estate) definition(export int, version int64) string {
	system, alias := e.names(export)
	return fmt.Sprintf(`{"sourceSystem":%q,"databaseName":"erp","fromClause":"sales.table_%d","inclTables":[],"alias":%q,`+
		`"suffix":"[__SCHEDULEDTIME__]","dateTimeFormat":"DATETIME","outputFormat":"json",`+
		`"inclColumns":["id","customer_id","total as amount","status","changed_at"],"exclColumns":[],`+
		`"whereClause":"WHERE status <> 'draft' AND batch <> 0 /* edit %d */","sqlOverride":"","filterColumn":"id","lastFilterValue":"",`+
		`"stopAtRow":-1,"substitutions":[],"enableCDC":0,"scheduleCycle":"daily","scheduleCycleInterval":1,`+
		`"scheduleDoNotStartBeforeTime":"02:00:00"}`, system, export, alias, version)
}

// populate saves an estate, and gives an agent's token for each system.
func (l *lab) populate(a *ame, e estate) (agents []string) {
	agents = make([]string, e.systems)
	l.each(a.address, e.systems, func(c *conn, system int) {
		c.call("POST", "/api/v3/ingest/connection/for/"+systemName(system), a.admin, connectionDocument, `"created"`)
		agents[system] = a.agentToken(c, system)
	})
	l.each(a.address, e.size(), func(c *conn, export int) {
		c.call("POST", e.path("/definition/for", export), a.admin, e.definition(export, 0), `"created"`)
	})
	return agents
}

func (a *ame) agentToken(c *conn, system int) string {
	var created struct{ Token string }
	body := fmt.Sprintf(`{"name":"agent-%d","role":"agent","systems":[%q]}`, system, systemName(system))
	check(json.Unmarshal(c.call("POST", "/api/v3/auth/token", a.admin, body, "token"), &created))
	return created.Token
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func etcdPut(c *conn, key, value string) {
	c.call("POST", "/v3/kv/put", "", `{"key":"`+encode(key)+`","value":"`+encode(value)+`"}`, `"revision"`)
}
