package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/google/uuid"

	"example.com/ame/api"
	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto/sealing"
	"example.com/ame/internal/events"
	"example.com/ame/internal/model"
	"example.com/ame/internal/store"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
	"example.com/ame/internal/validate"
)

const (
	maxNotifiers = 200
	// notifierScope takes the place of a system's key in a notifier's envelopes. No system's has a colon.
	notifierScope = ":notifiers"
)

func authoriseNotifier(caller *access.Caller, text string) (model.Name, error) {
	if err := caller.MayManageNotifiers(); err != nil {
		return model.Name{}, err
	}
	return model.NotifierName(text)
}

func noNotifier(name model.Name) error {
	return model.Errorf(model.NotFound, api.CodeNotFound, "There is no notifier %s. `ame notifier list` shows those that there are.", name.Text)
}

func describeNotifier(stored store.Notifier) (api.Notifier, error) {
	n := api.Notifier{Name: stored.Name, State: stored.State()}
	if err := json.Unmarshal([]byte(stored.Document), &n); err != nil {
		return n, fmt.Errorf("read the stored notifier %s: %w", stored.Name, err)
	}
	return n, nil
}

// openNotifier gives a notifier with its secrets open.
func (s *Service) openNotifier(stored store.Notifier) (api.Notifier, error) {
	open, err := s.sealer(notifierScope).Reveal([]byte(stored.Document))
	if err != nil {
		return api.Notifier{}, err
	}
	stored.Document = string(open)
	return describeNotifier(stored)
}

// Notifiers lists the notifiers, with their secrets in envelopes.
func (s *Service) Notifiers(ctx context.Context, caller *access.Caller, _ struct{}) (page api.Page[api.Notifier], err error) {
	if err := caller.MayManageNotifiers(); err != nil {
		return page, err
	}
	all, err := s.store.Notifiers(ctx)
	for _, stored := range all {
		n, err := describeNotifier(stored)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, n)
	}
	return page, err
}

func (s *Service) viewNotifier(ctx context.Context, caller *access.Caller, text string) (store.Notifier, error) {
	name, err := authoriseNotifier(caller, text)
	if err != nil {
		return store.Notifier{}, err
	}
	stored, err := s.store.ViewNotifier(ctx, name.Key)
	if err == nil && stored.Revision == 0 {
		err = noNotifier(name)
	}
	return stored, err
}

// Notifier gives a notifier with its last error, and its secrets in envelopes.
func (s *Service) Notifier(ctx context.Context, caller *access.Caller, name string) (api.Notifier, error) {
	stored, err := s.viewNotifier(ctx, caller, name)
	if err != nil {
		return api.Notifier{}, err
	}
	return describeNotifier(stored)
}

type notifierDetail struct {
	Notifier string `json:"notifier"`
	// Changed points to the fields that differ.
	Changed []string `json:"changed,omitempty"`
}

// SaveNotifier replaces a notifier. A new one starts at the end of the feed, and any other goes on where it is.
func (s *Service) SaveNotifier(ctx context.Context, caller *access.Caller, text string, body []byte, options WriteOptions) (saved api.SavedNotifier, err error) {
	name, err := authoriseNotifier(caller, text)
	if err != nil {
		return saved, err
	}
	typed, err := document.Parse(body)
	if err != nil {
		return saved, err
	}
	end, err := s.store.FeedEnd(ctx)
	if err != nil {
		return saved, err
	}
	err = s.writeOrTry(ctx, caller, store.Scope{OwnTransaction: true}, options.DryRun, func(w *writer) (err error) {
		saved, err = w.putNotifier(name, typed, end.Position, options)
		return err
	})
	if saved.DryRun = options.DryRun; options.DryRun {
		saved.Secret = "" // the real save makes another
	}
	return saved, err
}

// warnOfUnknownFilters catches a misspelt name, under which a notifier would stay silent.
func (w *writer) warnOfUnknownFilters(notifier *document.Node, report *model.Report) error {
	if notifier.Get("systems").Empty() && notifier.Get("groups").Empty() {
		return nil
	}
	systems, groups, err := w.tx.SystemsAndGroups()
	check := func(member, noun string, known []string) {
		for i, item := range notifier.Get(member).Children() {
			if !slices.ContainsFunc(known, func(name string) bool { return model.NameKey(name) == model.NameKey(item.Text) }) && !report.Full() {
				report.Warn(document.Index("/"+member, i), api.CodeNotFound, "There is no %s %s. %sUntil there is, this name matches no event.", noun, item.Text, field.DidYouMean(item.Text, known))
			}
		}
	}
	check("systems", "system", systems)
	check("groups", "group", groups)
	return err
}

func (w *writer) putNotifier(name model.Name, typed *document.Node, position int64, options WriteOptions) (saved api.SavedNotifier, err error) {
	stored, count, err := w.tx.LockNotifier(name.Key)
	existed := stored.Revision > 0
	if err := cmp.Or(err, options.checkRevision(existed, stored.Revision)); err != nil {
		return saved, err
	}
	if !existed && count >= maxNotifiers {
		return saved, model.Errorf(model.Conflict, api.CodeTooMany, "There are %d notifiers, which is the most. Delete one first.", count)
	}
	if typed, saved.Secret, err = withSigningSecret(typed, stored.Document); err != nil {
		return saved, err
	}
	var report model.Report
	sealer := w.sealer(notifierScope)
	checked := validate.Notifier(typed, name, sealer.Open, &report)
	if err := report.Err(); err != nil {
		return saved, err
	}
	if err := w.warnOfUnknownFilters(checked.Document, &report); err != nil {
		return saved, err
	}
	sealed, err := sealer.Seal(checked.Document, checked.Secrets, stored.Document)
	if err != nil {
		return saved, err
	}
	saved.SaveResult = api.SaveResult{Result: api.Unchanged, Encrypted: sealed.Encrypted, Changes: sealed.Changes, Warnings: report.Warnings}
	if !existed || len(sealed.Changes) > 0 {
		saved.Result = map[bool]api.Outcome{false: api.Created, true: api.Updated}[existed]
		stored.Revision++
		detail := notifierDetail{Notifier: name.Text}
		for _, change := range sealed.Changes {
			detail.Changed = append(detail.Changed, change.Pointer)
		}
		audit(w, "notifier."+string(saved.Result), target{}, detail)
	}
	saved.Revision = stored.Revision
	stored.Name = name.Text
	stored.Document = sealed.Stored
	stored.Position = position
	w.tx.PutNotifier(stored)
	return saved, nil
}

// withSigningSecret gives a webhook that names no secret the one that it has, or else a new one, which it also gives.
func withSigningSecret(typed *document.Node, previous string) (_ *document.Node, made string, err error) {
	if !document.SameKey(typed.Get("type").Value(), string(api.Webhook)) || !typed.Get("secret").Empty() {
		return typed, "", nil
	}
	before, err := sealing.ParseStored(previous)
	secret := before.Get("secret").Value()
	if secret == "" {
		key := make([]byte, 32)
		rand.Read(key)
		secret = validate.SigningPrefix + base64.StdEncoding.EncodeToString(key)
		made = secret
	}
	completed := &document.Node{Kind: document.Object, Items: []*document.Node{document.NewString("secret", secret)}}
	for _, member := range typed.Items {
		if !document.SameKey(member.Key, "secret") {
			completed.Items = append(completed.Items, member)
		}
	}
	return completed, made, err
}

// DeleteNotifier deletes a notifier, and what it has not sent.
func (s *Service) DeleteNotifier(ctx context.Context, caller *access.Caller, text string, options WriteOptions) error {
	name, err := authoriseNotifier(caller, text)
	if err != nil {
		return err
	}
	return s.writeOrTry(ctx, caller, store.Scope{OwnTransaction: true}, options.DryRun, func(w *writer) error {
		stored, _, err := w.tx.LockNotifier(name.Key)
		if err == nil && stored.Revision == 0 {
			err = noNotifier(name)
		}
		if err := cmp.Or(err, options.checkRevision(true, stored.Revision)); err != nil {
			return err
		}
		w.tx.DeleteNotifier(name.Key)
		audit(w, "notifier.deleted", target{}, notifierDetail{Notifier: stored.Name})
		return nil
	})
}

// TestNotifier sends a test message now, and says what became of it.
func (s *Service) TestNotifier(ctx context.Context, caller *access.Caller, name string) (trial api.NotifierTrial, err error) {
	stored, err := s.viewNotifier(ctx, caller, name)
	if err != nil {
		return trial, err
	}
	n, err := s.openNotifier(stored)
	if err != nil {
		return trial, err
	}
	// This also checks that the token is live before anything is sent.
	err = s.write(ctx, caller, store.Scope{}, func(w *writer) error {
		audit(w, "notifier.tested", target{}, notifierDetail{Notifier: stored.Name})
		return nil
	})
	if err != nil {
		return trial, err
	}
	data := api.EventData{Message: caller.Name + " has tested the notifier " + stored.Name + "."}
	test := events.Fact{Type: api.NotifierTest, Data: data}.Event(uuid.New(), s.Now())
	outcome := events.Post(ctx, n, []api.Event{test}, s.SiteURL)
	return api.NotifierTrial{Delivered: outcome.Error == "", Status: outcome.Status, Error: outcome.Error}, nil
}

// resealNotifiers is RotateKeys for the notifiers. It gives how many it rewrote.
func (s *Service) resealNotifiers(ctx context.Context, caller *access.Caller) (count int, err error) {
	all, err := s.store.Notifiers(ctx)
	sealer := s.sealer(notifierScope)
	for _, listed := range all {
		if err != nil || sealer.Reseal(listed.Document) == listed.Document {
			continue
		}
		count++
		err = s.write(ctx, caller, store.Scope{OwnTransaction: true}, func(w *writer) error {
			stored, _, err := w.tx.LockNotifier(listed.Key)
			if stored.Revision > 0 {
				stored.Document = sealer.Reseal(stored.Document)
				w.tx.PutNotifier(stored)
			}
			return err
		})
	}
	return count, err
}
