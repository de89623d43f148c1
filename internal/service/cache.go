package service

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"example.com/ame/internal/access"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/model"
)

// Answer is an encoded document, ready to send.
type Answer struct {
	Body []byte
	ETag string
	// Secret is set if Body holds opened secrets.
	Secret bool

	revision int64
	// sealed is set if Body holds an envelope.
	sealed bool
	// stamp is a configuration stamp under which a cached answer is known to be right.
	stamp atomic.Int64
}

// newAnswer tags a document with its revision, which If-Match compares, and
// with its content, which If-None-Match compares too.
func newAnswer(body []byte, revision int64) *Answer {
	digest := sha256.Sum256(body)
	return &Answer{
		Body:     append(body, '\n'),
		ETag:     `"` + strconv.FormatInt(revision, 10) + "." + base64.RawURLEncoding.EncodeToString(digest[:12]) + `"`,
		revision: revision,
		sealed:   bytes.Contains(body, []byte(model.EnvelopePrefix)),
	}
}

// HasTag reports whether an If-None-Match header lists etag.
func HasTag(header, etag string) bool {
	return header == "*" || strings.Contains(header, strings.Trim(etag, `"`))
}

type answerKind uint8

const (
	connectionAnswer answerKind = iota
	definitionAnswer
	definitionsAnswer
	watermarkAnswer
)

// answerKey holds everything that decides what a caller may see.
type answerKey struct {
	kind                answerKind
	systemKey, aliasKey string
	audience            export.Audience
}

// entryOverhead is roughly what an entry costs besides its body.
const entryOverhead = 400

type answerCache struct {
	entries *otter.Cache[answerKey, *Answer]
	loads   singleflight.Group
}

func newAnswerCache(maxBytes uint64) *answerCache {
	return &answerCache{entries: otter.Must(&otter.Options[answerKey, *Answer]{
		MaximumWeight: max(maxBytes, 1),
		Weigher:       func(_ answerKey, a *Answer) uint32 { return uint32(min(cap(a.Body)+entryOverhead, math.MaxInt32)) },
	})}
}

// loader reads an answer from the database, and gives the stamps that its system had then.
type loader func(context.Context) (*Answer, model.Stamps, error)

// cached gives an answer that is no older than the caller's request.
func (s *Service) cached(ctx context.Context, caller *access.Caller, key answerKey, load loader) (*Answer, error) {
	stamps, err := s.Gate.Stamps(caller, key.systemKey)
	if err != nil {
		return nil, err
	}
	if answer, found := s.answers.entries.GetIfPresent(key); found && s.isCurrent(key, answer, stamps.Config) {
		return answer, nil
	}
	return model.OnOwnStack(func() (*Answer, error) { return s.answers.load(ctx, key, stamps.Config, load) })
}

// isCurrent reports whether a cached answer is right under a stamp: because it was read
// under that one, or because only other exports are known to have changed since.
func (s *Service) isCurrent(key answerKey, answer *Answer, stamp int64) bool {
	known := answer.stamp.Load()
	if known == stamp {
		return true
	}
	if key.kind == definitionsAnswer || !s.store.Unchanged(key.systemKey, key.aliasKey, known, stamp) {
		return false
	}
	answer.stamp.Store(stamp)
	return true
}

func (c *answerCache) load(ctx context.Context, key answerKey, stamp int64, load loader) (*Answer, error) {
	// Sharing is safe only because the stamp is part of the name: a load that
	// began after that stamp was seen cannot give anything older.
	name := fmt.Sprint(stamp, key.kind, key.audience.Agent, int32(key.audience.Supports)) + "/" + key.systemKey + "/" + key.aliasKey
	loaded, err, _ := c.loads.Do(name, func() (any, error) {
		answer, stamps, err := load(context.WithoutCancel(ctx))
		if err == nil {
			answer.stamp.Store(stamps.Config)
			c.entries.Set(key, answer)
		}
		return answer, err
	})
	if err != nil {
		return nil, err
	}
	return loaded.(*Answer), nil
}
