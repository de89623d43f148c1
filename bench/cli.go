package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// write lays an estate out as a directory, each definition at a version.
func (e estate) write(directory string, version int64) {
	for export := range e.size() {
		system, alias := e.names(export)
		if export%e.perSystem == 0 {
			check(os.MkdirAll(filepath.Join(directory, system), 0o755))
			check(os.WriteFile(filepath.Join(directory, system, "connection.json"), []byte(connectionDocument), 0o644))
		}
		check(os.WriteFile(filepath.Join(directory, system, alias+".json"), []byte(e.definition(export, version)), 0o644))
	}
}

// command runs the binary, whose output must hold want, and gives the seconds it took.
func (l *lab) command(a *ame, want string, arguments ...string) float64 {
	command := exec.CommandContext(l.ctx, l.binary, arguments...)
	command.Env = []string{"AME_URL=http://" + a.address, "AME_TOKEN=" + a.admin, "PATH=" + os.Getenv("PATH")}
	return timed(func() {
		if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
			panic(fmt.Sprintf("ame %v: %v, wanting %q: %.1000s", arguments, err, want, output))
		}
	}).Seconds()
}

// commandLine times whole commands, from their start to their exit.
func commandLine(l *lab) {
	etcd := l.startEtcd()
	heading("Definitions", "validate", "diff, all new", "apply, all new", "apply, all changed", "apply, none changed", "Put into etcd", "Target")
	for _, e := range []estate{{1, 10}, usual} {
		first, second := l.scratch(), l.scratch()
		e.write(first, 1)
		e.write(second, 2)
		var a *ame
		seconds := medians(
			func() float64 {
				if a != nil {
					stop(a.process)
				}
				a = l.startAME()
				return l.command(a, "0 errors", "validate", first)
			},
			func() float64 { return l.command(a, fmt.Sprint(e.size()+e.systems, " to create"), "diff", first) },
			func() float64 { return l.command(a, fmt.Sprint(e.size()+e.systems, " created"), "apply", first) },
			func() float64 { return l.command(a, fmt.Sprint(e.size(), " updated"), "apply", second) },
			func() float64 { return l.command(a, "Nothing to do", "apply", second) },
			func() float64 {
				return timed(func() {
					l.each(etcd, e.size(), func(c *conn, export int) { etcdPut(c, e.path("/definition/for", export), e.definition(export, 1)) })
				}).Seconds()
			},
		)
		cells := []string{fmt.Sprint(e.size())}
		for _, took := range seconds {
			cells = append(cells, fmt.Sprintf("%.3f s", took))
		}
		target := verdict("under 0.1 s", seconds[2] < 0.1)
		if e == usual {
			target = verdict("half of etcd's time", 2*seconds[2] <= seconds[5])
		}
		row(append(cells, target)...)
	}
}
