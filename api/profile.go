package api

// Figures are what an agent reports of a profile: the one row of its instruction's SQL.
// Those of the key or of the filter are left out if the export has none.
type Figures struct {
	Rows int64 `json:"rows"`
	// DistinctKeys leaves out the rows that have a null in their key, which NullKeys counts.
	DistinctKeys *int64 `json:"distinctKeys,omitzero"`
	NullKeys     *int64 `json:"nullKeys,omitzero"`
	NullFilters  *int64 `json:"nullFilters,omitzero"`
	// Lowest and Highest are values of the filter, as the source writes them.
	Lowest  string `json:"lowest,omitzero"`
	Highest string `json:"highest,omitzero"`
}

// Profile is a source's Figures, with what AME makes of them.
type Profile struct {
	Figures
	// Key and Filter name the columns that the figures are of.
	Key    []string `json:"key,omitempty"`
	Filter string   `json:"filter,omitzero"`
	// Watermark is the export's when the profile began.
	Watermark string `json:"watermark,omitzero"`
	// Findings are the ways in which the export would lose rows.
	Findings []Fault `json:"findings"`
}
