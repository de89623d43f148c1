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

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/singleflight"

	"example.com/ame/internal/model"
)

// Answer is an encoded document, ready to send.
type Answer struct {
	Body []byte
	ETag string
	// Secret is set if Body holds opened secrets.
	Secret bool

	// stamp is that of the system when the answer was read.
	stamp int64
	// sealed is set if Body holds an envelope.
	sealed bool
}

// newAnswer tags a document with its revision, which If-Match compares, and
// with its content, which If-None-Match compares too.
func newAnswer(body []byte, revision, stamp int64) *Answer {
	digest := sha256.Sum256(body)
	tag := `"` + strconv.FormatInt(revision, 10) + "." + base64.RawURLEncoding.EncodeToString(digest[:12]) + `"`
	return &Answer{Body: append(body, '\n'), ETag: tag, stamp: stamp, sealed: bytes.Contains(body, []byte(model.EnvelopePrefix))}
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
	audience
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

// loader reads an answer that is no older than its system's stamp.
type loader func(ctx context.Context, stamp int64) (*Answer, error)

// cached gives an answer that is no older than the caller's request. An entry
// is used only while its stamp is the system's present one.
func (s *Service) cached(ctx context.Context, caller *Caller, key answerKey, load loader) (*Answer, error) {
	stamp, err := s.stamp(caller, key.systemKey)
	if err != nil {
		return nil, err
	}
	if answer, found := s.answers.entries.GetIfPresent(key); found && answer.stamp == stamp {
		return answer, nil
	}
	return aside(func() (*Answer, error) { return s.answers.load(ctx, key, stamp, load) })
}

func (c *answerCache) load(ctx context.Context, key answerKey, stamp int64, load loader) (*Answer, error) {
	// Sharing is safe only because the stamp is part of the name: a load that
	// began after that stamp was seen cannot give anything older.
	loaded, err, _ := c.loads.Do(fmt.Sprint(stamp, key.kind, key.agent, int32(key.supports))+"/"+key.systemKey+"/"+key.aliasKey, func() (any, error) {
		answer, err := load(context.WithoutCancel(ctx), stamp)
		if err == nil {
			c.entries.Set(key, answer)
		}
		return answer, err
	})
	if err != nil {
		return nil, err
	}
	return loaded.(*Answer), nil
}

// HasTag reports whether an If-None-Match header lists etag.
func HasTag(header, etag string) bool {
	return header == "*" || strings.Contains(header, strings.Trim(etag, `"`))
}
