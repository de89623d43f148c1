package events

import (
	"cmp"
	"net"
	"net/url"
	"path"
	"strings"

	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/syntax/sqltext"
	"example.com/ame/internal/syntax/timetoken"
)

var databaseSchemes = map[string]string{"postgresql": "postgres", "sqlserver": "mssql", "oracle": "oracle", "mysql": "mysql"}

// inputs names what an export reads as OpenLineage's naming page says, where that has a convention
// for it. Other tools then give the same source the same name.
func inputs(export *instruction.Export) []dataset {
	connection, id := export.Source.Connection, export.Operator.ID
	switch {
	case databaseSchemes[id] != "":
		server := databaseSchemes[id] + "://" + net.JoinHostPort(hostName(connection.DB.Host), connection.DB.Port)
		return []dataset{{Namespace: server, Name: tableName(export)}}
	case id == "kafka":
		broker, _, _ := strings.Cut(connection.Custom.Properties["bootstrap_servers"], ",")
		return []dataset{{Namespace: "kafka://" + strings.ToLower(broker), Name: connection.Custom.Properties["topic_name"]}}
	case connection.File != nil:
		return []dataset{directoryOf(export)}
	default:
		return nil
	}
}

// hostName leaves out what only SQL Server's drivers read: a protocol, an instance, and their names for this machine.
func hostName(address string) string {
	host := strings.TrimPrefix(strings.ToLower(strings.Trim(address, "[]")), "tcp:")
	host, _, _ = strings.Cut(host, `\`)
	if host == "." || strings.HasPrefix(host, "(local") || strings.HasPrefix(host, "/") {
		return "localhost"
	}
	return host
}

// tableName spells a table as its database's catalog does.
func tableName(export *instruction.Export) string {
	dialect := export.Operator.Dialect
	table, _ := dialect.ReadPath(export.FromClause) // checked when it was saved
	var parts []string
	if dialect != sqltext.MySQL && len(table.Parts) == 2 {
		parts = append(parts, export.Source.Connection.DB.Database)
	}
	for _, part := range table.Parts {
		parts = append(parts, cmp.Or(dialect.Folded(part), "dbo")) // as in db..table
	}
	return strings.Join(parts, ".")
}

// directoryOf names the directory above all that changes with the time, so that an export is one dataset and not one a day.
func directoryOf(export *instruction.Export) dataset {
	below := export.FilePath
	if tokens := timetoken.Find(below); len(tokens) > 0 {
		below = below[:strings.LastIndexAny(below[:tokens[0].Start], `/\`)+1]
	}
	store := export.Source.Connection.File
	directory := instruction.JoinPath(store.BasePath, below)
	key := func(directory string) string { return cmp.Or(path.Clean("/" + directory)[1:], "/") }
	switch export.Operator.ID {
	case "s3":
		return dataset{Namespace: "s3://" + store.Name, Name: key(directory)}
	case "adls":
		container, inside, _ := strings.Cut(directory, "/")
		address := url.URL{Scheme: "abfss", User: url.User(container), Host: store.Name + ".dfs.core.windows.net"}
		return dataset{Namespace: address.String(), Name: key(inside)}
	case "sftp":
		return dataset{Namespace: "file://" + strings.ToLower(store.Host), Name: path.Clean(directory)}
	default:
		return dataset{Namespace: "file", Name: directory}
	}
}
