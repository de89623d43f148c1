package client

import (
	"context"
	"fmt"

	"example.com/ame/api"
)

const (
	// mostInOneRequest is AME's limit for a claim and for a batch of completions.
	mostInOneRequest = 1000
	// mostOutputsInBatch keeps a batch well below the size that AME takes.
	mostOutputsInBatch = 400
)

// completer sends one request at a time, with all the completions that have come meanwhile. So none waits for others to come.
type completer struct {
	client  *Client
	system  string
	waiting chan waitingCompletion
}

type waitingCompletion struct {
	api.RunCompletion
	outcome chan error
}

func startCompleter(client *Client, system string) *completer {
	c := &completer{client: client, system: system, waiting: make(chan waitingCompletion, mostInOneRequest)}
	go func() {
		for first := range c.waiting {
			c.send(c.gather(first))
		}
	}()
	return c
}

// stop must come after the last complete has returned.
func (c *completer) stop() { close(c.waiting) }

func (c *completer) complete(ctx context.Context, completion api.RunCompletion) error {
	if len(completion.Outputs) > mostOutputsInBatch {
		_, err := c.client.Complete(ctx, completion.ID, completion.Completion)
		return err
	}
	outcome := make(chan error, 1)
	c.waiting <- waitingCompletion{completion, outcome}
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *completer) gather(first waitingCompletion) []waitingCompletion {
	batch, outputs := []waitingCompletion{first}, len(first.Outputs)
	for len(c.waiting) > 0 && len(batch) < mostInOneRequest && outputs < mostOutputsInBatch {
		next := <-c.waiting
		batch = append(batch, next)
		outputs += len(next.Outputs)
	}
	return batch
}

func (c *completer) send(batch []waitingCompletion) {
	ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
	defer cancel()
	runs := make([]api.RunCompletion, len(batch))
	for i, waiting := range batch {
		runs[i] = waiting.RunCompletion
	}
	results, err := c.client.CompleteAll(ctx, c.system, runs)
	if err == nil && len(results) != len(runs) {
		err = fmt.Errorf("the answer has %d results for %d runs", len(results), len(runs))
	}
	for i, waiting := range batch {
		if err == nil && results[i].Problem != nil {
			waiting.outcome <- results[i].Problem
		} else {
			waiting.outcome <- err
		}
	}
}
