// Package agent is the kit for an agent in Go. It claims runs, keeps their leases, resolves references,
// applies masks, lands files, makes checkpoints, reports, and stops cleanly. What is left is one function
// that reads the source and writes to a Job. docs/agents.md shows one.
package agent

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
)

const (
	defaultCheckpointRows = 100_000
	// checkpointInterval bounds the work that a slow source loses.
	checkpointInterval = time.Minute
	// defaultGrace is less than Docker and Kubernetes wait before they kill.
	defaultGrace = 8 * time.Second
)

// kitFeatures are those that need nothing of Do.
var kitFeatures = []string{"masks", "keyedMasks", "timestamp", "opaque", "overlap", "checkpoints"}

// Agent is an agent's own part.
type Agent struct {
	// Do reads the source for one run, and writes to the job. It must return when ctx ends.
	// An error fails the run; wrap it in client.Permanent if a retry cannot cure it.
	Do func(ctx context.Context, job *Job) error
	// Supports names the features that Do sees to, such as probe, discover, profile, cursor, paging or files.
	Supports []string
	// Formats are those that it writes besides json and csv. The feature parquet comes with that format.
	Formats map[string]Format
	// Resolvers are for references other than env: and file:.
	Resolvers map[string]client.Resolver
	// Landing is where files go. If it is nil, Main uses the directory of its flag.
	Landing Landing
	// CheckpointRows is how many rows lie between checkpoints; by default 100,000.
	CheckpointRows int
}

// Main runs the agent as a program, until SIGINT or SIGTERM. It reads AME_URL, AME_TOKEN or AME_TOKEN_FILE, and its flags.
func (a Agent) Main() {
	worker := client.Worker{Grace: defaultGrace}
	references := &client.References{Resolvers: a.Resolvers, Allow: strings.Fields(strings.ReplaceAll(os.Getenv("AME_ALLOW"), ",", " "))}
	leaseSeconds, err := strconv.Atoi(cmp.Or(os.Getenv("AME_LEASE_SECONDS"), "60"))
	if err != nil {
		log.Fatal("AME_LEASE_SECONDS must be a whole number")
	}
	flag.StringVar(&worker.System, "system", os.Getenv("AME_SYSTEM"), "the system to work for (AME_SYSTEM)")
	directory := flag.String("landing", cmp.Or(os.Getenv("AME_LANDING"), "landing"), "the directory to write files to (AME_LANDING)")
	flag.DurationVar(&worker.Lease, "lease", time.Duration(leaseSeconds)*time.Second, "how soon another agent takes over if this one dies (AME_LEASE_SECONDS)")
	flag.IntVar(&worker.Parallel, "parallel", 1, "how many runs to do at once")
	flag.IntVar(&a.CheckpointRows, "checkpoint-rows", cmp.Or(a.CheckpointRows, defaultCheckpointRows), "how many rows lie between checkpoints")
	flag.Func("allow", "a reference that it may resolve, such as env:SHOP_*; repeat for more (AME_ALLOW, with commas)", func(text string) error {
		references.Allow = append(references.Allow, text)
		return nil
	})
	flag.Parse()
	if worker.System == "" {
		log.Fatal("give -system, or set AME_SYSTEM")
	}
	if worker.Client, err = client.FromEnvironment(); err != nil {
		log.Fatal(err)
	}
	worker.Client.References = references
	if a.Landing == nil {
		a.Landing = Directory(*directory)
	}
	if err := a.runUntilSignal(worker); err != nil {
		log.Fatal(err)
	}
}

func (a Agent) runUntilSignal(worker client.Worker) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return a.Run(ctx, worker)
}

// Run is Main for a program with its own settings. It gives the worker its Supports, Handle and Reported.
func (a Agent) Run(ctx context.Context, worker client.Worker) error {
	if a.Do == nil || a.Landing == nil {
		return errors.New("an agent needs Do and a Landing")
	}
	worker.Supports = slices.Concat(a.Supports, kitFeatures, slices.Sorted(maps.Keys(a.Formats)))
	var afterwards sync.Map // each run's steps, by its lease
	worker.Reported = func(run api.ClaimedRun, accepted bool) {
		if steps, found := afterwards.LoadAndDelete(run.Lease); found && accepted {
			for _, step := range steps.([]func()) {
				step()
			}
		}
	}
	worker.Handle = func(ctx context.Context, run api.ClaimedRun) (api.Completion, error) {
		// The connection is read for each run, so that a new password takes effect at once.
		connection, err := worker.Connection(ctx)
		if err != nil {
			return api.Completion{}, err
		}
		job := &Job{ClaimedRun: run, Connection: connection, ctx: ctx, agent: a, worker: worker}
		defer job.discard()
		if err := a.Do(ctx, job); err != nil {
			return api.Completion{}, job.withoutSecrets(err)
		}
		afterwards.Store(run.Lease, job.afterwards)
		return job.finish()
	}
	return worker.Run(ctx)
}

// Unsupported is the error for work that an agent cannot do, however often it is tried.
func Unsupported(what string) error {
	return client.Permanent(fmt.Errorf("this agent does not support %s", what))
}
