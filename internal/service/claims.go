package service

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/validate"
)

// Claimed answers a claim.
type Claimed struct {
	Runs []ClaimedRun `json:"runs"`
}

// ClaimedRun has its definition exactly as GET serves it.
type ClaimedRun struct {
	api.ClaimedRun
	Definition json.RawMessage `json:"definition,omitzero"`

	run *store.Run
	// parameters are the instruction's, opened.
	parameters map[string]string
}

// Claim leases the runs that are due, and waits for some if it is asked to.
func (s *Service) Claim(ctx context.Context, caller *Caller, system string, body []byte) (claimed Claimed, err error) {
	t, err := caller.system(system, access.Execute)
	if err != nil {
		return claimed, err
	}
	claim, err := validate.Request[api.Claim](validate.OrEmpty(body), validate.ClaimFields)
	if err != nil {
		return claimed, err
	}
	claim.Agent = cmp.Or(claim.Agent, caller.Name)
	due := store.Due{SystemKey: t.system.Key, Supports: model.FeaturesNamed(claim.Supports...), Limit: claim.Max, Waits: claim.WaitSeconds > 0}
	err = s.await(ctx, caller, t, claim.WaitSeconds, func() (done bool, again time.Duration, err error) {
		// A due export may turn out to have nothing to hand out, and hide others that have.
		for more := true; more && len(claimed.Runs) == 0 && err == nil; {
			claimed.Runs, more, again, err = s.claimOnce(ctx, caller, t, claim, due)
		}
		if err == nil {
			s.sightings.note(t.system.Key, claim.Agent, &due.Supports, s.store.Now())
		}
		return len(claimed.Runs) > 0, again, err
	})
	if err != nil {
		return Claimed{}, err
	}
	for i := range claimed.Runs {
		claimed.Runs[i].finish()
	}
	return claimed, nil
}

func (s *Service) claimOnce(ctx context.Context, caller *Caller, t target, claim api.Claim, due store.Due) (runs []ClaimedRun, more bool, again time.Duration, err error) {
	scope := t.scope()
	scope.Due = []store.Due{due}
	err = s.write(ctx, caller, scope, false, func(tx *store.Tx) error {
		if runs = nil; !tx.System(t.system.Key).Exists() {
			return t.notFound()
		}
		keys, next := tx.Due(due)
		if more, again = len(keys) > 0, 0; !next.IsZero() {
			again = max(next.Sub(tx.Now), time.Millisecond)
		}
		for _, key := range keys {
			if stored := tx.Export(key); len(runs) == claim.Max || stored.DueAt.IsZero() || stored.DueAt.After(tx.Now) {
				continue
			}
			export, err := s.queueIn(tx, key)
			if err != nil {
				return err
			}
			if export.queue.Tidy(); due.Supports.Covers(export.queue.Needs()) {
				if runs, err = s.appendClaimed(runs, caller, export, claim); err != nil {
					return err
				}
			}
			export.queue.Settle()
		}
		return nil
	})
	return runs, more, again, err
}

func (s *Service) appendClaimed(runs []ClaimedRun, caller *Caller, export *liveExport, claim api.Claim) (_ []ClaimedRun, err error) {
	claimed := ClaimedRun{run: export.queue.Claim(claim.Agent, claim.LeaseSeconds)}
	if claimed.run == nil {
		return runs, nil
	}
	s.runKeys.Set(claimed.run.ID, export.ExportKey)
	if export.plan == nil {
		return append(runs, claimed), nil
	}
	tx := export.queue.Tx
	if claimed.Definition, err = appendDefinition(nil, tx.System(export.SystemKey), export); err != nil {
		return nil, err
	}
	if !strings.Contains(export.Document, model.EnvelopePrefix) {
		return append(runs, claimed), nil
	}
	if claimed.Definition, err = s.reveal(export.SystemKey, string(claimed.Definition)); err != nil {
		// A missing key fails this export's attempt, and leaves the others to run.
		export.queue.Fail(tx.Run(claimed.run.ID), err.Error(), true)
		return runs, nil
	}
	claimed.parameters = maps.Clone(claimed.run.Instruction.Parameters)
	for key, value := range claimed.parameters {
		if secret, err := s.Keys.Open(export.SystemKey, value); err == nil {
			claimed.parameters[key] = secret.Value
		}
	}
	audit(tx, caller, definitionDecrypted, export.target, runDetail{claimed.run.ID})
	return append(runs, claimed), nil
}

// finish fills in the answer, once the commit has settled the file's name.
func (c *ClaimedRun) finish() {
	run := c.run
	c.ClaimedRun = api.ClaimedRun{
		ID: run.ID, Kind: run.Kind, Trigger: run.Trigger, Lease: run.Lease, LeaseExpiresAt: run.LeaseExpiresAt, Attempt: dispatch.Attempts(*run),
		Alias: run.Alias, ScheduledTime: run.ScheduledTime, FirstRun: run.FirstRun, Instruction: run.Instruction,
	}
	if c.parameters != nil {
		c.Instruction = new(*run.Instruction)
		c.Instruction.Parameters = c.parameters
	}
}

// Release offers again the runs of an answer that did not reach its agent.
// Where this fails too, their leases expire.
func (s *Service) Release(ctx context.Context, caller *Caller, claimed Claimed) {
	for _, c := range claimed.Runs {
		_ = s.onRun(context.WithoutCancel(ctx), caller, c.ID, access.Execute, func(export *liveExport, run store.Run) error {
			if export.queue.Leased(run) && run.Lease == c.Lease {
				export.queue.Release(run)
			}
			return nil
		})
	}
}
