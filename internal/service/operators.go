package service

import (
	"context"
	"sync"

	"github.com/go-json-experiment/json"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/core/operator"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/field"
)

// operatorAnswers are encoded once: the registry never changes while AME runs.
var operatorAnswers = sync.OnceValues(func() (map[string]*Answer, error) {
	var all api.Page[api.Operator]
	answers := map[string]*Answer{}
	for _, o := range operator.All {
		all.Items = append(all.Items, o.Describe())
		body, err := json.Marshal(all.Items[len(all.Items)-1])
		if err != nil {
			return nil, err
		}
		answers[o.ID] = newAnswer(body, 0)
	}
	body, err := json.Marshal(all)
	answers[""] = newAnswer(body, 0)
	return answers, err
})

// Operator gives one operator's contract, or with no id all of them.
func (s *Service) Operator(_ context.Context, caller *access.Caller, id string) (*Answer, error) {
	if err := caller.May(access.View); err != nil {
		return nil, err
	}
	answers, err := operatorAnswers()
	if answer := answers[model.NameKey(id)]; answer != nil || err != nil {
		return answer, err
	}
	return nil, model.Errorf(model.NotFound, api.CodeNotFound, "There is no such operator. %s", field.SuggestChoice(id, operator.IDs(operator.Types...)))
}
