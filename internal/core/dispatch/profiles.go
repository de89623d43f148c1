package dispatch

import (
	"example.com/ame/api"
	"example.com/ame/internal/model"
)

// A system's profiles have a queue of their own. So they run one at a time, and
// one that no agent can do keeps no export's runs waiting.

// ProfileKey gives the key of that queue.
func ProfileKey(systemKey string) Key { return Key{SystemKey: systemKey, Kind: api.KindProfile} }

// RequestProfile queues a profile of an export, unless one is waiting.
func (q *Queue) RequestProfile(alias string, exportID int64) (Run, error) {
	waiting := q.openRuns()
	for _, run := range waiting {
		if run.Status == api.Queued && run.ProfileOf == exportID && run.Alias == alias {
			return run, nil
		}
	}
	if len(waiting) >= maxManualRuns {
		return Run{}, model.Errorf(model.Conflict, api.CodeQueueFull,
			"%d profiles of this system are already waiting. Check that an agent which supports profile is running, or cancel some.", len(waiting))
	}
	run := q.newRun(api.ByHand, q.Now)
	run.Alias = alias
	run.ProfileOf = exportID
	return q.enqueue(run, 0), nil
}

// InstructProfile gives a profile that has just been claimed its SQL, and notes what its figures will be of.
func (q *Queue) InstructProfile(run Run, instruction api.Instruction, begun api.Profile) Run {
	run.Instruction = &instruction
	run.Begun = &begun
	q.put(run)
	return run
}
