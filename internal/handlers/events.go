package handlers

import (
	"example.com/ame/internal/access"
	"example.com/ame/internal/service"
)

func (h *handlers) events(c *call) (reply, error) {
	query, err := queryOf[service.EventQuery](c)
	if err != nil {
		return reply{}, err
	}
	if query.Wait > 0 {
		c.mayWait()
	}
	return encoded(h.service.Events(c.ctx, c.caller, query))
}

func (h *handlers) saveNotifier(c *call) (reply, error) {
	options, body, err := writeOf(c, access.Administer, asDocument)
	if err != nil {
		return reply{}, err
	}
	saved, err := h.service.SaveNotifier(c.ctx, c.caller, byName(c), body, options)
	answer, err := encoded(saved, err)
	return answer.ofSave(saved.SaveResult), err
}
