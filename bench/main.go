// Command bench measures AME as shipped beside its peers, in one run and on
// loopback only. It is a module of its own, so that AME depends on no peer.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

type section struct {
	name string
	run  func(*lab)
}

var sections = []section{
	{"core", core},
	{"encrypt", encryption},
	{"claims", claims},
	{"night", night},
	{"feed", feed},
	{"costs", costs},
	{"cli", commandLine},
	{"waiting", waiting},
	{"catalogs", catalogs},
	{"masks", masks},
	{"agents", agents},
	{"scale", scale},
	{"pressure", pressure},
	{"upgrade", upgrade},
}

func main() {
	if len(os.Args) == 4 && os.Args[1] == "bare" {
		serveBare(os.Args[2], os.Args[3])
	}
	os.Exit(run())
}

func run() (exitCode int) {
	binary := flag.String("ame", "../bin/ame", "the binary to measure")
	only := flag.String("only", "", "comma-separated sections to run (default: all)")
	duration := flag.Duration("for", 3*time.Second, "the length of each of a rate's three measurements")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer func() {
		if reason := recover(); reason != nil {
			fmt.Fprintln(os.Stderr, "bench:", reason)
			exitCode = 1
		}
	}()
	fmt.Printf("%d cores, %s/%s, %d connections, median of %d runs of %s\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, connections, repeats, *duration)
	for _, s := range sections {
		if *only == "" || slices.Contains(strings.Split(*only, ","), s.name) {
			fmt.Printf("\n## %s\n\n", s.name)
			inLab(ctx, must(filepath.Abs(*binary)), *duration, s.run)
		}
	}
	return 0
}

// A failure ends the benchmark by a panic, which stops what it has started.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func heading(columns ...string) {
	row(columns...)
	fmt.Println(strings.Repeat("|-", len(columns)) + "|")
}

func row(cells ...string) { fmt.Println("|" + strings.Join(cells, "|") + "|") }

func verdict(target string, met bool) string {
	if met {
		return target + ": met"
	}
	return target + ": MISSED"
}
