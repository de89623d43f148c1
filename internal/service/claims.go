package service

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/dispatch"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
)

// Claimed answers a claim.
type Claimed struct {
	Runs []ClaimedRun `json:"runs"`
}

// ClaimedRun has its definition exactly as GET serves it.
type ClaimedRun struct {
	api.ClaimedRun
	Definition json.RawMessage `json:"definition,omitzero"`
}

// grant is a leased run until its commit, which may yet give its file another name.
type grant struct {
	dispatch.Grant
	definition []byte
	// sealed is set if its instruction may hold envelopes.
	sealed bool
}

// claimRound is what one look at a system's due queues has found.
type claimRound struct {
	grants []*grant
	// anyDue is set if there were due queues that the system let start, even if they had nothing to hand out.
	anyDue bool
	// nextDue is the time until another falls due, or 0.
	nextDue time.Duration
}

// waitAtMost has a waiting claim look again after some time, unless that is 0.
func (r *claimRound) waitAtMost(span time.Duration) {
	if span > 0 {
		r.nextDue = min(cmp.Or(r.nextDue, span), span)
	}
}

// Claim leases the runs that are due, and waits for some if it is asked to.
// The claim is as validate.Claim gives it.
func (s *Service) Claim(ctx context.Context, caller *access.Caller, system string, claim api.Claim) (Claimed, error) {
	t, err := authoriseSystem(caller, system, access.Execute)
	if err != nil {
		return Claimed{}, err
	}
	claimant := dispatch.Claimant{Agent: cmp.Or(claim.Agent, caller.Name), Supports: model.FeaturesNamed(claim.Supports...), LeaseSeconds: claim.LeaseSeconds}
	due := store.Due{SystemKey: t.system.Key, Supports: claimant.Supports, Limit: claim.Max, Waits: claim.WaitSeconds > 0}
	scope := t.scope()
	scope.Due = []store.Due{due}

	var round claimRound
	err = s.await(ctx, caller, store.WatchRuns, t, claim.WaitSeconds, func() (done bool, again time.Duration, err error) {
		// A due queue may turn out to have nothing to hand out, and hide others that have.
		for more := true; more; more = round.anyDue && len(round.grants) == 0 {
			err := s.write(ctx, caller, scope, func(w *writer) (err error) {
				round, err = w.claimDue(t, due, claimant)
				return err
			})
			if err != nil {
				return false, 0, err
			}
		}
		s.visits.note(t.system.Key, claimant.Agent, new(claimant.Supports|model.Claims), s.Now())
		return len(round.grants) > 0, round.nextDue, nil
	})
	if err != nil {
		return Claimed{}, err
	}
	var claimed Claimed
	for _, g := range round.grants {
		claimed.Runs = append(claimed.Runs, s.describeGrant(g))
	}
	return claimed, nil
}

func (w *writer) claimDue(t target, due store.Due, claimant dispatch.Claimant) (round claimRound, err error) {
	if !w.tx.System(t.system.Key).Exists() {
		return round, t.notFound()
	}
	keys, next := w.tx.Due(due)
	if !next.IsZero() {
		round.nextDue = max(next.Sub(w.tx.Now), time.Millisecond)
	}
	for _, key := range keys {
		if len(round.grants) == due.Limit {
			break
		}
		rules, err := w.rulesOf(w.tx.System(t.system.Key))
		if err != nil {
			return round, err
		}
		stored, _ := w.tx.Queue(key) // it is loaded
		// One whose lease has ended must be settled in any case, which may make room for another.
		hasExpired := stored.Live && !stored.DueAt.After(w.tx.Now)
		if !hasExpired && !rules.Admits(key.Kind, w.tx.Now) {
			round.waitAtMost(rules.Blackouts.OpenFrom(w.tx.Now).Sub(w.tx.Now))
			continue
		}
		round.anyDue = true
		// An earlier write of the same commit may have taken it.
		if stored.DueAt.IsZero() || stored.DueAt.After(w.tx.Now) {
			continue
		}
		err = w.onQueue(key, func(q *dispatch.Queue) error {
			g, err := w.lease(q, claimant)
			if g != nil {
				round.grants = append(round.grants, g)
			}
			return err
		})
		if err != nil {
			return round, err
		}
	}
	return round, nil
}

// lease gives a queue's due run with its definition, or nil.
func (w *writer) lease(q *dispatch.Queue, claimant dispatch.Claimant) (_ *grant, err error) {
	leased, found := q.Claim(claimant)
	if !found {
		return nil, nil
	}
	g := &grant{Grant: leased, sealed: strings.Contains(q.Export.Document, model.EnvelopePrefix)}
	w.runKeys.Set(g.ID, q.Key)
	if q.Kind == api.KindProfile {
		return w.instructProfile(q, g)
	}
	if !q.Export.Exists() {
		return g, nil
	}
	system := w.tx.System(q.SystemKey)
	if g.definition, err = q.Export.AppendServed(nil, system.ConnectionRevision, system.Paused, export.Audience{Agent: true}); err != nil {
		return nil, err
	}
	if g.sealed {
		if g.definition, err = w.sealer(q.SystemKey).Reveal(g.definition); err != nil {
			// A missing key fails this export's attempt, and leaves the others to run.
			_, err = q.Fail(g.Run, w.caller.Name, api.Failure{Lease: g.Lease, Error: err.Error()})
			return nil, err
		}
		w.auditRead(store.DefinitionDecrypted, queueTarget(q), q.Export.Revision)
	}
	w.tx.ReserveFileName(q.SystemKey, g.FileName, func() {
		run, _, _ := w.tx.Run(g.ID) // it has been put, so nothing is loaded
		run = run.WithUniqueFileName()
		w.tx.PutRun(run)
		g.Instruction = run.Instruction
	})
	return g, nil
}

func (s *Service) describeGrant(g *grant) ClaimedRun {
	claimed := ClaimedRun{Definition: g.definition, ClaimedRun: api.ClaimedRun{
		ID:             g.ID,
		Kind:           g.Kind,
		Trigger:        g.Trigger,
		Lease:          g.Lease,
		LeaseExpiresAt: g.LeaseExpiresAt,
		Attempt:        g.LastAttempt().Attempt,
		Alias:          g.Alias,
		ScheduledTime:  g.ScheduledTime,
		FirstRun:       g.FirstRun,
		Instruction:    g.Instruction,
	}}
	if g.sealed {
		claimed.Instruction = s.sealer(g.Key.SystemKey).RevealInstruction(g.Instruction)
	}
	return claimed
}

// Release offers again the runs of an answer that did not reach its agent.
// Where this fails too, their leases expire.
func (s *Service) Release(ctx context.Context, caller *access.Caller, claimed Claimed) {
	for _, c := range claimed.Runs {
		_ = s.onRun(context.WithoutCancel(ctx), caller, c.ID, access.Execute, func(_ *writer, q *dispatch.Queue, run dispatch.Run) error {
			q.Release(run, c.Lease)
			return nil
		})
	}
}
