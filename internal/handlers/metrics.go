package handlers

import (
	"bytes"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"example.com/ame/internal/service"
)

func newRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// serveMetrics adds to this replica's own metrics the status of the systems
// in the caller's reach, which is the same on every replica.
func (h *handlers) serveMetrics(c *call) (reply, error) {
	figures, err := h.service.Figures(c.ctx, c.caller)
	if err != nil {
		return reply{}, err
	}
	families, err := prometheus.Gatherers{h.metrics, statusRegistry(figures)}.Gather()
	if err != nil {
		return reply{}, err
	}
	var text bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return reply{}, err
		}
	}
	return reply{status: http.StatusOK, contentType: string(expfmt.NewFormat(expfmt.TypeTextPlain)), body: text.Bytes()}, nil
}

func statusRegistry(figures service.Figures) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		vector := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
		registry.MustRegister(vector)
		return vector
	}
	exports := gauge("ame_exports", "Exports by their present state.", "system", "state")
	for _, count := range figures.Counts {
		exports.WithLabelValues(count.System, string(count.Health)).Set(float64(count.Count))
	}
	slots := gauge("ame_export_slots", "The last week's slots of exports that are missed, failed, late or have a gap.", "system", "alias", "outcome")
	for _, e := range figures.Troubled {
		for outcome, count := range map[string]int64{"onTime": e.OnTime, "late": e.Late, "missed": e.Missed, "failed": e.Failed, "cancelled": e.Cancelled, "pending": e.Pending} {
			slots.WithLabelValues(e.System, e.Alias, outcome).Set(float64(count))
		}
	}
	gaps := gauge("ame_export_gaps", "The periods that an export has not read, and that AME cannot fill.", "system", "alias")
	unread := gauge("ame_export_gap_seconds", "The length of those periods together.", "system", "alias")
	for _, e := range figures.Troubled {
		for _, gap := range e.Gaps {
			gaps.WithLabelValues(e.System, e.Alias).Inc()
			unread.WithLabelValues(e.System, e.Alias).Add(gap.To.Sub(gap.From).Seconds())
		}
	}
	seen := gauge("ame_agent_last_seen_timestamp_seconds", "When each agent last asked for work.", "system", "agent")
	for _, agent := range figures.Agents {
		seen.WithLabelValues(agent.System, agent.Name).Set(float64(agent.LastSeen.Unix()))
	}
	failures := gauge("ame_notifier_failures", "The attempts of each notifier that have failed in a row.", "notifier")
	for _, notifier := range figures.Notifiers {
		failures.WithLabelValues(notifier.Name).Set(float64(notifier.Failures))
	}
	gauge("ame_lineage_undelivered_events", "OpenLineage events that wait in the outbox.").WithLabelValues().Set(float64(figures.UndeliveredEvents))
	gauge("ame_waiting_requests", "Claims and polls that this replica holds.").WithLabelValues().Set(float64(figures.Waiting))
	return registry
}
