package service

import (
	"strconv"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/export"
	"example.com/ame/internal/core/protection"
	"example.com/ame/internal/model"
)

// WriteOptions qualify a save or a delete.
type WriteOptions struct {
	// PreviewQuery picks the slots that the dry run of a definition shows.
	PreviewQuery
	DryRun    bool          `json:"dryRun"`
	Watermark export.Choice `json:"watermark"`
	// Unmask names, with commas between, protected columns that what is saved may land in clear.
	Unmask string `json:"unmask"`
	// IfMatch lists the ETags of which one must be at the document's revision.
	IfMatch string `json:"-"`
	// MustBeNew refuses to replace a document.
	MustBeNew bool `json:"-"`
}

func (o WriteOptions) unmask() protection.Unmask { return protection.ReadUnmask(o.Unmask) }

// checkRevision refuses a write whose caller expects the document to be otherwise.
func (o WriteOptions) checkRevision(exists bool, revision int64) error {
	if o.MustBeNew && exists {
		return model.Errorf(model.StaleRevision, api.CodeExists, "This already exists, at revision %d. Choose another name, or edit that one.", revision)
	}
	if o.IfMatch == "" {
		return nil
	}
	if !exists {
		return model.Errorf(model.StaleRevision, api.CodeStale, "If-Match was given, but the document does not exist. Someone may have deleted it.")
	}
	for tag := range strings.SplitSeq(o.IfMatch, ",") {
		strong := strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		tagged, _, _ := strings.Cut(strings.Trim(strong, `"`), ".")
		if tagged == "*" || tagged == strconv.FormatInt(revision, 10) {
			return nil
		}
	}
	return model.Errorf(model.StaleRevision, api.CodeStale, "Someone has saved revision %d since you read this. Read it again and reapply your change.", revision)
}
