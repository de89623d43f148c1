package api

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Instruction is one run's work with every time value resolved. Beyond the
// first three fields, only those of the connection's type are set.
type Instruction struct {
	Suffix         string `json:"suffix"`
	OutputFileName string `json:"outputFileName"`
	OutputFormat   string `json:"outputFormat"`

	// SetupSQL, if set, is one statement to run first, in the same session.
	SetupSQL string `json:"setupSql,omitzero"`
	SQL      string `json:"sql,omitzero"`
	// FilterOutput names the result's column, or the API's field, whose highest value is to be reported.
	FilterOutput string `json:"filterOutput,omitzero"`
	// Checkpoints is set if the agent may make them. The rows of SQL then come in the order of FilterOutput.
	Checkpoints bool `json:"checkpoints,omitzero"`
	// Masks name their columns exactly as the query's result does. Other types have them too, for the fields of their records.
	Masks []Mask `json:"masks,omitzero"`
	// SyncMode is this run's: a first one is full. With ct or cdc, the agent
	// reads the changes after ChangePointer to the rows and columns of SQL.
	SyncMode      SyncMode `json:"syncMode,omitzero"`
	ChangePointer string   `json:"changePointer,omitzero"`
	PrimaryKey    []string `json:"primaryKey,omitempty"`
	NoKeyStrategy string   `json:"noKeyStrategy,omitzero"`

	URL    string `json:"url,omitzero"`
	Method string `json:"method,omitzero"`
	// RecordsPath leads to the list of records in each answer.
	RecordsPath string  `json:"recordsPath,omitzero"`
	Paging      *Paging `json:"paging,omitzero"`
	// Parameters are the definition's filterCondition.
	Parameters map[string]string `json:"parameters,omitzero"`

	FilePath string `json:"filePath,omitzero"`
	// FullPath is FilePath below the connection's base path.
	FullPath string `json:"fullPath,omitzero"`
	FileName string `json:"fileName,omitzero"`
	// FilePattern is a glob for paths below FullPath, in place of FileName.
	FilePattern string  `json:"filePattern,omitzero"`
	Window      *Window `json:"window,omitzero"`

	MaxBatchBytes    int64  `json:"maxBatchBytes,omitzero"`
	MaxBatchSeconds  int64  `json:"maxBatchSeconds,omitzero"`
	MaxBatchesPerRun *int64 `json:"maxBatchesPerRun,omitzero"`
}

// Window selects files by their time.
type Window struct {
	// Start is zero for an agent that asks AME which files are new.
	Start time.Time `json:"start,omitzero"`
	End   time.Time `json:"end"`
}

// Slot is one scheduled run.
type Slot struct {
	ScheduledTime time.Time   `json:"scheduledTime"`
	Instruction   Instruction `json:"instruction"`
}

// Preview shows what an export will do.
type Preview struct {
	Slots      []Slot      `json:"slots"`
	Timezone   string      `json:"timezone"`
	TimeValues []TimeValue `json:"timeValues"`
}

// TimeValue is a token in a definition, read out in plain English.
type TimeValue struct {
	Pointer string `json:"pointer"`
	Token   string `json:"token"`
	Reading string `json:"reading"`
}

// Reads says in one line what the instruction reads.
func (i *Instruction) Reads() string {
	var parameters []string
	for _, key := range slices.Sorted(maps.Keys(i.Parameters)) {
		parameters = append(parameters, key+"="+i.Parameters[key])
	}
	switch {
	case i.SQL != "":
		return i.SQL
	case i.Window != nil:
		files := i.FullPath + "/" + cmp.Or(i.FilePattern, "*"+i.FileName+"*")
		if !i.Window.Start.IsZero() {
			files += " from " + i.Window.Start.Format(time.RFC3339)
		}
		return files + " to " + i.Window.End.Format(time.RFC3339)
	case i.MaxBatchBytes > 0:
		return fmt.Sprintf("the queue, in batches of up to %d bytes or %d seconds", i.MaxBatchBytes, i.MaxBatchSeconds)
	default:
		return strings.TrimSpace(i.Method + " " + i.URL + " " + strings.Join(parameters, " "))
	}
}
