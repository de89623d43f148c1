package catalog

import (
	"slices"

	"example.com/ame/api"
)

// Resolve decides how an export syncs. t is nil where there is no catalog. met
// is false if the definition asks for a mode that its table cannot give.
func Resolve(d *api.Definition, t *Table) (r api.Resolution, met bool) {
	r.PrimaryKey = d.PrimaryKey
	if len(r.PrimaryKey) == 0 && t != nil {
		r.PrimaryKey = t.PrimaryKey
	}
	asked, met := d.SyncMode, true
	logged := t != nil && (asked == api.SyncAuto || asked.FollowsChanges())
	r.SyncMode = api.SyncFull
	switch {
	case asked == api.SyncFull:
		r.SyncReason = "The definition asks for it."
	case asked.FollowsChanges() && t == nil:
		r.SyncMode, r.SyncReason = asked, "The definition asks for it."
	case logged && t.Kind == api.TableKind && len(r.PrimaryKey) > 0 && t.ChangeTracking && asked != api.SyncCDC:
		r.SyncMode, r.SyncReason = api.SyncCT, "The table has change tracking and a key."
	case logged && t.Kind == api.TableKind && len(r.PrimaryKey) > 0 && t.CDC && asked != api.SyncCT:
		r.SyncMode, r.SyncReason = api.SyncCDC, "The table has change data capture and a key."
	case d.FilterColumn != "" && !asked.FollowsChanges():
		r.SyncMode, r.SyncReason = api.SyncIncremental, "It has the filter column "+d.FilterColumn+"."
	case t == nil:
		r.SyncReason = "No catalog has this table."
	case !logged:
		r.SyncReason = "It has no filter column."
	case t.Kind == api.ViewKind:
		r.SyncReason = "A view has no change log."
	case len(r.PrimaryKey) == 0:
		r.SyncReason = "The table has no key. Name one in primaryKey to follow its changes."
	default:
		r.SyncReason, met = "The source does not log this table's changes in that way.", asked == api.SyncAuto
		if met {
			r.SyncReason = "The table has neither change tracking nor change data capture."
		}
	}
	r.PrimaryKey = slices.Clone(r.PrimaryKey)
	return r, met
}
