package main

import (
	"fmt"
	"strconv"
	"time"
)

// waiting holds 10,000 agents, each with its own token, in long polls on one
// replica, and makes changes through another.
func waiting(l *lab) {
	const agentCount = 10_000
	e, writer := usual, l.startAME()
	systemAgents := l.populate(writer, e)
	tokens := make([]string, agentCount)
	l.each(writer.address, agentCount, func(c *conn, i int) { tokens[i] = writer.agentToken(c, i%e.systems) })

	var replica *ame
	ready := medians(func() float64 {
		if replica != nil {
			stop(replica.process)
		}
		return timed(func() { replica = l.startReplica(writer) }).Seconds()
	})[0]
	time.Sleep(3 * time.Second)
	idle := replica.mebibytes("VmRSS")

	pollers := make([]*conn, agentCount)
	for i := range pollers {
		c, list := dial(replica.address, i), ingest+"/definition/for/"+systemName(i%e.systems)
		defer c.Close()
		c.call("GET", list, tokens[i], "", "alias")
		c.send("GET", list+"?wait=300", tokens[i], "If-None-Match: "+c.header.Get("ETag")+"\r\n", "")
		pollers[i] = c
	}
	time.Sleep(3 * time.Second)
	const watched = 10 * time.Second
	before := replica.busy()
	time.Sleep(watched)
	load := 100 * float64(replica.busy()-before) / float64(watched)

	editor := dial(writer.address, 0)
	defer editor.Close()
	var delays []float64
	for system := range e.systems {
		value := `"lastFilterValue":"` + strconv.Itoa(system+1) + `"`
		began := time.Now()
		editor.call("POST", e.path("/watermark/for", system*e.perSystem), systemAgents[system], "{"+value+"}", value)
		for i := system; i < agentCount; i += e.systems {
			pollers[i].receive(value)
			delays = append(delays, milliseconds(time.Since(began)))
		}
	}
	peak, woken := replica.mebibytes("VmHWM"), claimDelays(editor, writer, replica, e, systemAgents)

	heading("Figure", "Measured", "Target")
	row("Ready, on an outside database", fmt.Sprintf("%.3f s", ready), verdict("under 0.3 s", ready < 0.3))
	row("Memory when idle", fmt.Sprintf("%.0f MiB", idle), verdict("under 40 MiB", idle < 40))
	row("Peak memory with 10,000 polls", fmt.Sprintf("%.0f MiB", peak), verdict("under 400 MiB", peak < 400))
	row("Processor with 10,000 idle polls", fmt.Sprintf("%.1f%% of a core", load), verdict("under 5%", load < 5))
	row("A change seen by a poll, p99", fmt.Sprintf("%.0f ms", percentile(delays, 99)), verdict("within 100 ms", percentile(delays, 99) <= 100))
	row("A run seen by a waiting claim, p99", fmt.Sprintf("%.0f ms", percentile(woken, 99)), verdict("within 100 ms", percentile(woken, 99) <= 100))
}

func claimDelays(editor *conn, writer, replica *ame, e estate, agents []string) (delays []float64) {
	claimer := dial(replica.address, 0)
	defer claimer.Close()
	for system := range e.systems {
		claimer.send("POST", ingest+"/claim/for/"+systemName(system), agents[system], "", `{"waitSeconds":60}`)
		time.Sleep(5 * time.Millisecond)
		delays = append(delays, milliseconds(timed(func() {
			editor.call("POST", e.path("/run/for", system*e.perSystem), writer.admin, "", "queued")
			claimer.receive("lease")
		})))
	}
	return delays
}
