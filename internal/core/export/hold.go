package export

// HoldReason is why an export may not run until someone has looked at it.
// Its values are stored.
type HoldReason string

// The reasons for a hold.
const (
	// Drifted is a change to a selected table that waits for a review.
	Drifted HoldReason = "drifted"
	// Unselected is an export with a watermark whose table the selection has lost.
	Unselected HoldReason = "unselected"
	// Unfit is a selected table whose generated definition was refused.
	Unfit HoldReason = "unfit"
	// Unordered is a posted definition whose filter the catalog shows to have no order in time, or none that can be read exactly.
	Unordered HoldReason = "unordered"
	// Exposing is an export that would land a protected column in clear, or may.
	Exposing HoldReason = "exposing"
	// TableMissing and ColumnMissing are for a posted definition that has masks.
	TableMissing  HoldReason = "tableMissing"
	ColumnMissing HoldReason = "columnMissing"
)

// Hold stops an export. The zero value stops nothing.
type Hold struct {
	Reason HoldReason
	// Detail names the change or the fault, for the reasons that have one.
	Detail string
}

// Active reports whether the export is held.
func (h Hold) Active() bool { return h.Reason != "" }

// Sentence tells a person why the export is held and what to do. It is "" for no hold.
func (h Hold) Sentence() string {
	switch h.Reason {
	case Unselected:
		return "The selection no longer has its table. Select it again, or delete this export."
	case Unfit:
		return "The selection no longer fits this table: " + h.Detail
	case TableMissing:
		return "Its table is missing from the catalog. Save the definition with the new name, or delete it."
	case ColumnMissing:
		return h.Detail + " Save the definition and its masks with the present names."
	default:
		return h.Detail
	}
}
