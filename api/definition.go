package api

import (
	"encoding/json"
	"fmt"
)

// Definition describes one export: what to read, when, and what to call it.
type Definition struct {
	SourceSystem string `json:"sourceSystem,omitzero"`
	Alias        string `json:"alias,omitzero"`
	// FormerAlias is the alias whose state, runs and history the export takes over.
	FormerAlias string `json:"formerAlias,omitzero"`

	DatabaseName  string   `json:"databaseName,omitzero"`
	FromClause    string   `json:"fromClause,omitzero"`
	InclTables    []string `json:"inclTables,omitzero"`
	WhereClause   string   `json:"whereClause,omitzero"`
	SQLOverride   string   `json:"sqlOverride,omitzero"`
	FilterColumn  string   `json:"filterColumn,omitzero"`
	FilterType    string   `json:"filterType,omitzero"`
	FilterOverlap string   `json:"filterOverlap,omitzero"`
	SyncMode      SyncMode `json:"syncMode,omitzero"`
	PrimaryKey    []string `json:"primaryKey,omitzero"`
	NoKeyStrategy string   `json:"noKeyStrategy,omitzero"`
	Masks         []Mask   `json:"masks,omitzero"`

	APIURL          string            `json:"apiUrl,omitzero"`
	APIPath         string            `json:"apiPath,omitzero"`
	RecordsPath     string            `json:"recordsPath,omitzero"`
	Paging          *Paging           `json:"paging,omitzero"`
	FilePath        string            `json:"filePath,omitzero"`
	FileName        string            `json:"fileName,omitzero"`
	FilePattern     string            `json:"filePattern,omitzero"`
	FilterCondition map[string]string `json:"filterCondition,omitzero"`

	Suffix         string         `json:"suffix,omitzero"`
	DateTimeFormat string         `json:"dateTimeFormat,omitzero"`
	OutputFormat   string         `json:"outputFormat,omitzero"`
	InclColumns    []string       `json:"inclColumns,omitzero"`
	ExclColumns    []string       `json:"exclColumns,omitzero"`
	StopAtRow      int64          `json:"stopAtRow,omitzero"`
	Substitutions  []Substitution `json:"substitutions,omitzero"`
	EnableCDC      int            `json:"enableCDC,omitzero"`

	ScheduleCycle      string `json:"scheduleCycle,omitzero"`
	ScheduleCron       string `json:"scheduleCron,omitzero"`
	ScheduleInterval   int    `json:"scheduleCycleInterval,omitzero"`
	ScheduleStartTime  string `json:"scheduleDoNotStartBeforeTime,omitzero"`
	ScheduleDayOfMonth int    `json:"scheduleDayOfMonth,omitzero"`
	ScheduleStartDate  string `json:"scheduleStartDate,omitzero"`
	Timezone           string `json:"timezone,omitzero"`
	CatchUp            string `json:"catchUp,omitzero"`
	AllowGaps          bool   `json:"allowGaps,omitzero"`
	OnSourceChange     string `json:"onSourceChange,omitzero"`
	MaxAttempts        int    `json:"maxAttempts,omitzero"`
	RetryDelaySeconds  *int   `json:"retryDelaySeconds,omitzero"`

	MaxRunSeconds int `json:"maxRunSeconds,omitzero"`
	Priority      int `json:"priority,omitzero"`
	// After names exports as an alias, or as System/alias.
	After  []string    `json:"after,omitempty"`
	Groups []string    `json:"groups,omitempty"`
	Expect Expectation `json:"expect,omitzero"`

	RefreshType RefreshType `json:"refreshType,omitzero"`
	Load        Load        `json:"load,omitzero"`

	Metadata json.RawMessage `json:"metadata,omitzero"`
	// NotSecret points to values that look like credentials and are none.
	NotSecret []string `json:"notSecret,omitzero"`

	// LastFilterValue and LastExecution seed the state of a new export.
	LastFilterValue string           `json:"lastFilterValue,omitzero"`
	LastExecution   string           `json:"lastExecution,omitzero"`
	State           *DefinitionState `json:"state,omitzero"`
}

// Substitution derives or defaults a column while exporting.
type Substitution struct {
	Column  string `json:"column"`
	Type    string `json:"type"`
	Replace string `json:"replace"`
	Alias   string `json:"alias,omitzero"`
}

// SubstitutionTransform marks a Substitution whose Replace is code.
const SubstitutionTransform = "transform"

// DescribeSchedule says in a few words when the export runs.
func (d *Definition) DescribeSchedule() string {
	unit := map[string]string{"minute": "minute", "hourly": "hour", "daily": "day", "monthly": "month"}[d.ScheduleCycle]
	switch {
	case d.ScheduleCycle == "cron":
		return "cron " + d.ScheduleCron
	case unit == "":
		return "when asked"
	case d.ScheduleInterval > 1:
		return fmt.Sprintf("every %d %ss from %.5s", d.ScheduleInterval, unit, d.ScheduleStartTime)
	case unit == "day" || unit == "month":
		return fmt.Sprintf("%s at %.5s", d.ScheduleCycle, d.ScheduleStartTime)
	default:
		return fmt.Sprintf("every %s from %.5s", unit, d.ScheduleStartTime)
	}
}

// Rename asks for an export to get another alias.
type Rename struct {
	To string `json:"to"`
}
