package export

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"example.com/ame/api"
	"example.com/ame/internal/core/instruction"
	"example.com/ame/internal/model"
	"example.com/ame/internal/syntax/sqltext"
)

// Part is a field that says which data is read.
type Part struct {
	// Field is its name, and Value what of its text counts.
	Field, Value string
}

// partsOf lists the fields of a definition that a state stands for.
func partsOf(plan *instruction.Export) []Part {
	sql := func(text string) string {
		if plan.Operator.Dialect == nil {
			return ""
		}
		return plan.Operator.Dialect.Essence(text)
	}
	parts := []Part{{"fromClause", ""}, {"whereClause", ""}, {"sqlOverride", sql(plan.SQLOverride)}}
	if plan.SQLOverride == "" && plan.Operator.Dialect != nil {
		parts[0].Value = essenceOfName(plan.Operator.Dialect, plan.FromClause)
		parts[1].Value = sql(plan.WhereClause)
	}
	switch plan.Operator.Type {
	case api.TypeAPI:
		parts = append(parts, Part{"apiPath", plan.APIPath}, Part{"filterCondition", publicParameters(plan)}, Part{"filterColumn", plan.FilterColumn})
	case api.TypeFile:
		parts = append(parts, Part{"filePath", strings.Trim(plan.FilePath, "/")}, Part{"filePattern", plan.FilePattern}, Part{"fileName", plan.FileName})
	default:
		filter := plan.Filter() // the select list says what an alias stands for
		parts = append(parts, Part{"filterColumn", sql(plan.FilterColumn)}, Part{"inclColumns", cmp.Or(strings.ToLower(filter.Source), sql(filter.SQL))})
	}
	return append(parts, Part{"syncMode", string(plan.Mode())}, Part{"filterType", string(plan.WatermarkType())})
}

// essenceOfName reads the name first, since the space in "Order Details" is part of it.
func essenceOfName(dialect *sqltext.Dialect, text string) string {
	path, _ := dialect.ReadPath(text) // checked when it was saved
	return dialect.Essence(path.SQL())
}

// publicParameters leaves out the secrets, which say who reads and not what.
func publicParameters(plan *instruction.Export) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(plan.FilterCondition)) {
		if value := plan.FilterCondition[key]; value != model.Mask && !model.HoldsEnvelope(value) && !api.IsReference(value) {
			text.WriteString(key + "=" + strings.Join(strings.Fields(value), " ") + "\n")
		}
	}
	return text.String()
}

// ChangedSource names the field whose change alters which data a state stands for, or gives "".
func ChangedSource(before, after *instruction.Export) string {
	if before.Operator.Type != after.Operator.Type {
		return "fromClause"
	}
	if sameText(before, after) {
		return ""
	}
	// To name the path for the first time only tells where the records were.
	if before.Operator.Type == api.TypeAPI && before.RecordsPath != "" && before.RecordsPath != after.RecordsPath {
		return "recordsPath"
	}
	return firstChange(partsOf(before), partsOf(after))
}

// sameText spares most saves the reading of their SQL.
func sameText(a, b *instruction.Export) bool {
	return a.Operator.Type == api.TypeDB && a.FromClause == b.FromClause && a.WhereClause == b.WhereClause && a.SQLOverride == b.SQLOverride &&
		a.FilterColumn == b.FilterColumn && slices.Equal(a.InclColumns, b.InclColumns) && a.Mode() == b.Mode() && a.WatermarkType() == b.WatermarkType()
}

func firstChange(before, after []Part) string {
	if len(before) != len(after) {
		return after[0].Field
	}
	// A new sqlOverride also empties the two fields before it, and is the one to name.
	for i, part := range slices.Backward(after) {
		if part.Field == "sqlOverride" && part != before[i] {
			return part.Field
		}
	}
	for i, part := range after {
		if part != before[i] {
			return part.Field
		}
	}
	return ""
}

const endpointPointer = "/FILE/StorageConnectionProperties/endpoint_url"

// placeOf lists the fields of a connection that say where its data is, each by its JSON pointer.
func placeOf(source model.Source) []Part {
	switch connection := source.Connection; {
	case connection.DB != nil:
		db := connection.DB
		return []Part{{"/DB/DBServerAddr", strings.ToLower(db.Host)}, {"/DB/DBServerPort", db.Port}, {"/DB/DBNm", db.Database}}
	case connection.API != nil:
		return []Part{{"/API/APIUrl", strings.TrimRight(connection.API.URL, "/")}}
	case connection.File != nil:
		file := connection.File
		parts := []Part{{"/FILE/StorageType", file.StorageType}, {"/FILE/StorageBasePath", strings.TrimRight(file.BasePath, "/")}}
		switch source.Operator {
		case "sftp":
			return append(parts, Part{"/FILE/StorageServerAddr", strings.ToLower(file.Host)}, Part{"/FILE/StorageServerPort", file.Port})
		case "local":
			return parts
		case "s3":
			return append(parts, Part{"/FILE/StorageName", file.Name}, Part{endpointPointer, endpointOf(file)})
		default:
			return append(parts, Part{"/FILE/StorageName", file.Name})
		}
	default:
		return nil
	}
}

// endpointOf passes over one that is kept as a secret, whose text says nothing of where it leads.
func endpointOf(file *api.FileConnection) string {
	endpoint := file.Properties["endpoint_url"]
	if endpoint == model.Mask || model.HoldsEnvelope(endpoint) {
		return ""
	}
	return strings.TrimRight(endpoint, "/")
}

// ChangedPlace points to the field by which a connection leads to other data than before, or gives "".
func ChangedPlace(before, after model.Source) string {
	return firstChange(placeOf(before), placeOf(after))
}

// placeDigest stands for where a connection's data is.
func placeDigest(source model.Source) string {
	digest := sha256.New()
	for _, part := range placeOf(source) {
		if part.Field != endpointPointer || part.Value != "" { // digests are stored, also from before AME knew endpoints
			digest.Write([]byte(part.Field + "\n" + part.Value + "\n"))
		}
	}
	return hex.EncodeToString(digest.Sum(nil)[:8])
}
