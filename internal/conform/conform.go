// Package conform grades an agent. It starts an AME and a source on loopback, runs the agent's command
// against them, and judges the files that land, as a loader would find them.
package conform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"example.com/ame/internal/model"
)

const (
	// timeLimit leaves room to start and to clean up within two minutes.
	timeLimit = 110 * time.Second
	// patience is how long one step may take, such as a run of a few rows.
	patience = 20 * time.Second
	// leaseSeconds is the lease that an agent is asked to use, so that its heartbeats come soon.
	leaseSeconds = 8
	system       = "Conform"
)

// The sources.
const (
	PostgreSQL = "postgresql"
	REST       = "rest"
	Files      = "files"
)

// Sources lists them.
var Sources = []string{PostgreSQL, REST, Files}

// Options say what is graded.
type Options struct {
	Source  string
	Command []string
	// Only, if set, names the checks to run. A name such as paging also stands for those that start with it and a hyphen.
	Only []string
	// AgentOutput, if set, gets what the agent prints.
	AgentOutput io.Writer
	// PostgresBin is as in the server's settings.
	PostgresBin string
}

// Outcome is how a check went.
type Outcome string

// The outcomes. A check is skipped only for a feature that the agent lacks, or that the source cannot show.
const (
	Passed  Outcome = "pass"
	Failed  Outcome = "fail"
	Skipped Outcome = "skip"
)

// Result is that of one check.
type Result struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	// Summary says what the check shows, or why it was skipped.
	Summary string  `json:"summary"`
	Seconds float64 `json:"seconds"`

	// These are set for a failure. Manual names a page and its heading.
	Expected string `json:"expected,omitzero"`
	Happened string `json:"happened,omitzero"`
	Manual   string `json:"manual,omitzero"`
	// Output is the end of what the agent printed meanwhile.
	Output string `json:"output,omitzero"`
}

// CheckNames lists the checks of a source, in their order.
func CheckNames(source string) (names []string) {
	for _, c := range checksOf(source) {
		names = append(names, c.name)
	}
	return names
}

// HasCheck reports whether a name of Options.Only picks any check of a source.
func HasCheck(source, name string) bool {
	return slices.ContainsFunc(checksOf(source), func(c check) bool { return c.isNamed(name) })
}

// Grade runs the checks, and hands over each result as it comes. Its error is one of its own, and no fault of the agent's.
func Grade(ctx context.Context, options Options, report func(Result)) error {
	l, err := startLab(ctx, options)
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	defer l.close()
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()

	for i, c := range checksOf(options.Source) {
		// The first shows which features the agent has.
		if i > 0 && len(options.Only) > 0 && !slices.ContainsFunc(options.Only, c.isNamed) {
			continue
		}
		result, err := l.run(limited, c)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		}
		report(result)
		if i == 0 && result.Outcome == Failed {
			report(Result{Name: "others", Outcome: Skipped, Summary: "No other check can be made without a claim."})
			return nil
		}
	}
	if len(options.Only) == 0 {
		reportUnchecked(options.Source, l.proxy.lastClaim().Supports, report)
	}
	return nil
}

// reportUnchecked tells of each feature that the agent names and that no check of the source shows.
func reportUnchecked(source string, supports []string, report func(Result)) {
	checked := model.Features(0)
	for _, c := range checksOf(source) {
		checked |= c.needs
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(supports))) {
		switch feature := model.FeaturesNamed(name); {
		case feature == 0:
			report(Result{
				Name: "supports", Outcome: Failed, Summary: "Each feature in supports is one that AME knows.",
				Expected: "only features of the manual's table, since AME passes over any other",
				Happened: fmt.Sprintf("its claim has %q", name),
				Manual:   onFeatures,
			})
		case !checked.Covers(feature):
			report(Result{Name: name, Outcome: Skipped, Summary: "The source " + source + " cannot show this feature."})
		}
	}
}

// run makes one check, with an agent that is running and a connection that is as at first.
func (l *lab) run(ctx context.Context, c check) (Result, error) {
	result := Result{Name: c.name, Outcome: Passed, Summary: c.summary}
	if lacking := c.needs &^ l.supports(); lacking != 0 {
		result.Outcome = Skipped
		result.Summary = "The agent's supports lacks " + strings.Join(lacking.Names(), ", ") + "."
		return result, nil
	}
	began, printed := time.Now(), l.printed.size()
	t := &trial{lab: l, ctx: ctx, name: strings.ReplaceAll(c.name, "-", "_")}
	err := t.attempt(c.run)
	if ctx.Err() != nil {
		err = failf("all checks within "+timeLimit.String(), "the time was up: mend the failures above, and ask for the lease in AME_LEASE_SECONDS")
	}
	result.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
	if failed, isFailure := errors.AsType[failure](err); isFailure {
		result.Outcome = Failed
		result.Expected = failed.expected
		result.Happened = failed.happened
		result.Manual = cmp.Or(failed.manual, c.manual)
		result.Output = l.printed.lastLines(printed)
		l.agent.stop() // it may be stuck, which the next check is not to blame for
		err = nil
	}
	if err = errors.Join(err, t.cleanUp()); err != nil {
		return result, fmt.Errorf("the check %s could not be made: %w", c.name, err)
	}
	return result, nil
}

// failure is a fault of the agent's. manual is set if its check's place in the manual would not explain it.
type failure struct{ expected, happened, manual string }

func (f failure) Error() string { return "expected " + f.expected + ", but " + f.happened }

func failf(expected, happened string, args ...any) error {
	return failure{expected: expected, happened: fmt.Sprintf(happened, args...)}
}
