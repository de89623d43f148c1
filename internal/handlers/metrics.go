package handlers

import (
	"bytes"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"example.com/ame/internal/auth"
)

func newRegistry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

func (h *handlers) serveMetrics(c *call) (reply, error) {
	if err := c.caller.May(auth.View); err != nil {
		return reply{}, err
	}
	families, err := h.metrics.Gather()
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
