package test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"example.com/ame/api"
	"example.com/ame/client"
)

// checkpointHistory has a source change while attempts make checkpoints, die, fail and are cancelled.
type checkpointHistory struct {
	*pipeline
	random *rand.Rand
	// version only rises, and several rows may share one.
	version int
	files   map[string][]resultRow
}

func (h *checkpointHistory) write() {
	for range h.random.IntN(5) {
		h.version += h.random.IntN(2)
		id := h.random.IntN(60)
		h.exec(fmt.Sprintf(`DELETE FROM s.t WHERE id = %d`, id), insert(fmt.Sprintf("(%d, %d)", id, h.version)))
	}
}

func (h *checkpointHistory) land(rows []resultRow) object {
	name := fmt.Sprint("file", len(h.files))
	h.files[name] = rows
	return with(at(highestOf(rows, "v")), object{"outputs": []object{{"name": name}}})
}

// attempt does a run. If mayEnd is set, it may come to any end at a checkpoint.
func (h *checkpointHistory) attempt(run api.ClaimedRun, mayEnd bool) {
	var pending []resultRow
	for _, row := range must(h.read(run.Instruction)) {
		if len(pending) > 0 && pending[len(pending)-1]["v"] != row["v"] && h.random.IntN(2) == 0 {
			h.agent.report(run, "heartbeat", object{"checkpoint": h.land(pending)}).is(200)
			pending = nil
			if mayEnd && h.endsEarly(run) {
				return
			}
		}
		pending = append(pending, row)
	}
	h.agent.report(run, "complete", h.land(pending)).is(200)
}

func (h *checkpointHistory) endsEarly(run api.ClaimedRun) bool {
	switch h.random.IntN(8) {
	case 0, 1:
		h.w.pass(2 * time.Minute)
	case 2:
		h.agent.report(run, "fail", object{"error": "no", "retryable": h.random.IntN(2) == 0}).is(200)
	case 3:
		h.w.admin.post(runs+"/"+run.ID+"/cancel", nil).is(200)
	default:
		return false
	}
	return true
}

// target is what a loader has after all deliveries. The last row of an id counts.
func (h *checkpointHistory) target() map[string]string {
	target := map[string]string{}
	for _, event := range must(h.w.admin.Events(h.t.Context(), "", client.Limit(1000))).Items {
		if event.Type == api.RunSucceeded && event.Data.Load.Strategy == api.LoadReplace {
			clear(target)
		}
		for _, output := range event.Data.Outputs {
			for _, row := range h.files[output.Name] {
				target[row["id"]] = row["v"]
			}
		}
	}
	return target
}

func TestATargetEqualsItsSourceAfterAnyHistoryOfCheckpoints(t *testing.T) {
	t.Parallel()
	s := startPostgresSource(t)
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { playCheckpoints(t, s, seed) })
	}
}

func playCheckpoints(t *testing.T, s *sourceDB, seed uint64) {
	s.exec(`DROP TABLE IF EXISTS s.t`, `CREATE TABLE s.t (id int PRIMARY KEY, v int)`, `INSERT INTO s.t SELECT n, n / 2 FROM generate_series(1, 40) n`)
	h := checkpointHistory{
		pipeline: s.pipeline(t, object{"filterColumn": "v", "primaryKey": "id", "retryDelaySeconds": 0}),
		random:   rand.New(rand.NewPCG(testSeed(), seed)),
		version:  21,
		files:    map[string][]resultRow{},
	}
	claim := func() []api.ClaimedRun {
		return must(h.agent.Claim(t.Context(), "Shop", api.Claim{Supports: []string{"checkpoints"}}))
	}
	for step := range 30 {
		h.write()
		if h.random.IntN(3) == 0 {
			must(h.w.admin.Trigger(t.Context(), "Shop", "Shop.Orders", api.RunRequest{Full: h.random.IntN(3) == 0}))
		}
		for _, run := range claim() {
			h.attempt(run, true)
		}
		if step%10 < 9 {
			continue
		}
		h.w.admin.runNow()
		for claimed := claim(); len(claimed) > 0; claimed = claim() {
			h.attempt(claimed[0], false)
		}
		source := map[string]string{}
		for _, row := range must(h.read(&api.Instruction{SQL: `SELECT * FROM s.t`})) {
			source[row["id"]] = row["v"]
		}
		equal(t, fmt.Sprintf("the target of history %d after step %d", seed, step), h.target(), source)
	}
}
