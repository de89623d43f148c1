package operator

import (
	"cmp"

	"example.com/ame/api"
	"example.com/ame/internal/syntax/document"
	"example.com/ame/internal/syntax/field"
)

// Label is how a form shows a field.
type Label struct {
	Title string
	// Group is the part of an export's form that the field is in.
	Group string
	// Long is set for text of several lines, and Timed where time values resolve.
	Long, Timed bool
}

// The groups of an export's form, in order.
const (
	sourceGroup   = "What to read"
	outputGroup   = "What to write"
	scheduleGroup = "When"
	advancedGroup = "Advanced"
)

// ExportGroups lists them.
var ExportGroups = []string{sourceGroup, outputGroup, scheduleGroup, advancedGroup}

// LabelOf gives a field's label. A header or a property is known by its own name.
func LabelOf(name string) Label {
	label := labels[name]
	label.Title, label.Group = cmp.Or(label.Title, name), cmp.Or(label.Group, advancedGroup)
	return label
}

var labels = map[string]Label{
	"DBNm": {Title: "Database"}, "DBAlias": {Title: "Label"}, "DBServerAddr": {Title: "Server"}, "DBServerPort": {Title: "Port"},
	"DBUsr": {Title: "User"}, "DBUsrPwd": {Title: "Password"},
	"DBEncryptedConnection": {Title: "Encrypted connection"}, "DBTrustCertificate": {Title: "Trust the certificate"},

	apiURL: {Title: "API URL"}, authMethod: {Title: "Authentication"}, tokenURL: {Title: "Token URL"},
	"APIHeader": {Title: "Headers"}, "APIConnectionProperties": {Title: "Properties"},

	"StorageName": {Title: "Storage name"}, "StorageRegion": {Title: "Region"}, "StorageServerAddr": {Title: "Server"}, "StorageServerPort": {Title: "Port"},
	"StorageUsr": {Title: "User"}, "StorageUsrPwd": {Title: "Password"}, "StorageBasePath": {Title: "Base path"},
	storageProperties: {Title: "Properties"}, customProperties: {Title: "Properties"},

	"AddServiceColVal": {Title: "Service column"}, "ColumnDelimiter": {Title: "Column delimiter"}, "LineDelimiter": {Title: "Line delimiter"},
	"notSecret": {Title: "Values that are no secret"}, "maskKey": {Title: "Mask key"}, "auth": {Title: "Sign in with"},
	"plainKeys": {Title: "Keys that are no secret"}, "timezone": {Title: "Time zone", Group: scheduleGroup},

	"alias":      {Title: "Alias", Group: sourceGroup},
	"fromClause": {Title: "Table", Group: sourceGroup}, "inclColumns": {Title: "Columns", Group: sourceGroup},
	"whereClause":  {Title: "Where clause", Group: sourceGroup, Long: true, Timed: true},
	"filterColumn": {Title: "Filter column", Group: sourceGroup}, "filterType": {Title: "Filter type", Group: sourceGroup},
	"apiPath":  {Title: "API path", Group: sourceGroup, Timed: true},
	"filePath": {Title: "File path", Group: sourceGroup, Timed: true}, "fileName": {Title: "File name", Group: sourceGroup, Timed: true},
	"recordsPath": {Title: "Records path", Group: sourceGroup}, "type": {Title: "Paging type"}, "nextPath": {Title: "Next page's path"},
	"recordField": {Title: "Cursor's field"}, "parameter": {Title: "Paging parameter"}, "start": {Title: "First page or offset"},
	"filterCondition": {Title: "Parameters", Group: sourceGroup, Timed: true},
	"start_timestamp": {Title: "Window start", Group: sourceGroup, Timed: true}, "end_timestamp": {Title: "Window end", Group: sourceGroup, Timed: true},

	"suffix": {Title: "File suffix", Group: outputGroup, Timed: true}, "outputFormat": {Title: "Format", Group: outputGroup},

	"scheduleCycle": {Title: "Cycle", Group: scheduleGroup}, "scheduleCycleInterval": {Title: "Interval", Group: scheduleGroup},
	"scheduleDoNotStartBeforeTime": {Title: "Not before", Group: scheduleGroup}, "scheduleCron": {Title: "Cron line", Group: scheduleGroup},

	"maxConcurrentRuns": {Title: "Most runs at once"}, "blackouts": {Title: "Blackouts"},
	"maxRunSeconds": {Title: "Longest run"}, "priority": {Title: "Priority"}, "after": {Title: "Runs after"}, "groups": {Title: "Groups"},
	"minRows": {Title: "Fewest rows expected"}, "newRowsWithin": {Title: "New rows expected within"},
	"refreshType": {Title: "Refresh type"}, "strategy": {Title: "Load strategy"}, "key": {Title: "Load key"}, "deletes": {Title: "Deleted rows"},
	"window": {Title: "Load window"}, "partitionColumns": {Title: "Partition columns"},

	"sqlOverride": {Title: "SQL override", Long: true, Timed: true}, "inclTables": {Title: "Tables for types"}, "exclColumns": {Title: "Excluded columns"},
	"dateTimeFormat": {Title: "Time format"}, "stopAtRow": {Title: "Stop at row"}, "enableCDC": {Title: "Change data capture"},
	"filterOverlap": {Title: "Overlap"}, "syncMode": {Title: "Sync mode"}, "primaryKey": {Title: "Key"}, "noKeyStrategy": {Title: "With no key"}, "masks": {Title: "Masks"},
	"substitutions": {Title: "Substitutions"}, "scheduleDayOfMonth": {Title: "Day of month"}, "scheduleStartDate": {Title: "Start date"},
	"catchUp": {Title: "Catching up"}, "maxAttempts": {Title: "Attempts"}, "retryDelaySeconds": {Title: "Retry delay"}, "metadata": {Title: "Notes", Long: true},
}

// NamingPath gives the path at which a self-naming operator's section names it.
func (o *Operator) NamingPath() string {
	if o.Type == api.TypeFile {
		return storageType.Name
	}
	return customProperties + "/" + queueType.Name
}

// Foreign reports whether a field of a definition belongs to another type of connection.
func Foreign(f *field.Field) bool { return f.Help == otherTypeHelp }

// Needed lists the paths that a connection, as it now stands, must have by the rules.
func (o *Operator) Needed(connection *document.Node) (paths []string) {
	for _, rule := range o.Rules {
		if len(rule.Needs) > 0 && rule.Holds(o.ValuesOf(connection)) {
			paths = append(paths, rule.Needs...)
		}
	}
	return paths
}
