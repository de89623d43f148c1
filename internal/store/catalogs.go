package store

import (
	"context"
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"example.com/ame/internal/core/catalog"
)

// Catalog is what is stored of a system's tables and its selection, within a write that has its own transaction.
type Catalog struct {
	// Selection is "" if the system has none.
	Selection string
	// Changed is set once a table has been written or dropped.
	Changed bool

	systemKey string
	// unput has a digest of each stored table until that is put, so that only changes are written.
	unput map[string][sha256.Size]byte
}

type catalogRow struct {
	systemKey, key, folded, record string
	drifted                        bool
}

var catalogTable = newTable("catalog_tables", 2,
	text("system_key", func(r *catalogRow) string { return r.systemKey }),
	text("key", func(r *catalogRow) string { return r.key }),
	text("folded", func(r *catalogRow) string { return r.folded }),
	flag("drifted", func(r *catalogRow) bool { return r.drifted }),
	text("record", func(r *catalogRow) string { return r.record }),
)

const (
	selectTables      = `SELECT record FROM catalog_tables `
	selectTablesNamed = selectTables + `WHERE system_key = $1 AND folded = $2`
	selectSelection   = `SELECT document FROM selections WHERE system_key = $1`
)

func scanTable(row pgx.CollectableRow) (*catalog.Table, error) {
	t := new(catalog.Table)
	return t, json.Unmarshal(row.RawValues()[0], t)
}

// Catalog loads the selection of a system in scope, and hands each of its tables to add.
func (tx *Tx) Catalog(systemKey string, add func(*catalog.Table)) (*Catalog, error) {
	c := &Catalog{systemKey: systemKey, unput: map[string][sha256.Size]byte{}}
	var selections []string
	err := tx.send(func(batch *pgx.Batch) {
		collect(batch.Queue(selectSelection, systemKey), pgx.RowTo[string], &selections)
		batch.Queue(selectTables+`WHERE system_key = $1`, systemKey).Query(func(rows pgx.Rows) error {
			for rows.Next() {
				t, err := scanTable(rows)
				if err != nil {
					return err
				}
				c.unput[catalog.Key(t.Table)] = sha256.Sum256(rows.RawValues()[0])
				add(t)
			}
			return rows.Err()
		})
	})
	if len(selections) > 0 {
		c.Selection = selections[0]
	}
	return c, err
}

// PutTables stores some of a catalog's tables at once, so that they need not stay in memory.
func (tx *Tx) PutTables(c *Catalog, tables []*catalog.Table) error {
	var rows changes[catalogRow]
	for _, t := range tables {
		record, err := json.Marshal(t, json.Deterministic(true))
		if err != nil {
			return err
		}
		key := catalog.Key(t.Table)
		if before, exists := c.unput[key]; before != sha256.Sum256(record) {
			rows.put(catalogRow{c.systemKey, key, catalog.Folded(t.FullName()), string(record), len(t.Drift) > 0}, exists)
			c.Changed = true
			tx.wrote = true
		}
		delete(c.unput, key)
	}
	return tx.send(func(batch *pgx.Batch) { catalogTable.write(batch, rows) })
}

// DropOtherTables deletes the tables of a catalog that have not been put.
func (tx *Tx) DropOtherTables(c *Catalog) {
	if len(c.unput) > 0 {
		c.Changed = true
		tx.exec(`DELETE FROM catalog_tables WHERE system_key = $1 AND key = ANY ($2)`, c.systemKey, slices.Collect(maps.Keys(c.unput)))
	}
}

// PutSelection stores a system's selection; "" deletes it.
func (tx *Tx) PutSelection(systemKey, document string) {
	tx.exec(`DELETE FROM selections WHERE system_key = $1`, systemKey)
	if document != "" {
		tx.exec(`INSERT INTO selections VALUES ($1, $2)`, systemKey, document)
	}
}

// DropCatalog deletes a system's tables and its selection.
func (tx *Tx) DropCatalog(systemKey string) {
	tx.PutSelection(systemKey, "")
	tx.exec(`DELETE FROM catalog_tables WHERE system_key = $1`, systemKey)
}

// TablesNamed gives the tables with a full name in any letter case, at the cost of a round trip.
func (tx *Tx) TablesNamed(systemKey, name string) ([]*catalog.Table, error) {
	return fetch(tx, scanTable, selectTablesNamed, systemKey, catalog.Folded(name))
}

// TableNames gives the full name of each of a system's tables.
func (tx *Tx) TableNames(systemKey string) ([]string, error) {
	return fetch(tx, pgx.RowTo[string], `SELECT replace(key, E'\n', '.') FROM catalog_tables WHERE system_key = $1`, systemKey)
}

// TableFilter picks some of a system's tables.
type TableFilter struct {
	SystemKey string
	// Search is text that a folded name must contain, and After a catalog.Key.
	Search, After string
	Drifted       bool
	Limit         int
}

// Tables lists tables by their key.
func (s *Store) Tables(ctx context.Context, filter TableFilter) ([]*catalog.Table, error) {
	var q query
	q.where("system_key = ? AND key > ?", filter.SystemKey, filter.After)
	q.whereIf(filter.Search != "", "strpos(folded, ?) > 0", filter.Search)
	q.whereIf(filter.Drifted, "drifted")
	return list(ctx, s, scanTable, q.sql(selectTables, "key", filter.Limit), q.values...)
}

// ReportedTables gives a system's tables as they were last reported, by their key. Each is
// an api.Table in JSON, so that no table's drifts stay in memory.
func (s *Store) ReportedTables(ctx context.Context, systemKey string) ([][]byte, error) {
	tables, err := list(ctx, s, func(row pgx.CollectableRow) ([]byte, error) {
		t, err := scanTable(row)
		if err != nil || t.Gone() {
			return nil, err
		}
		return json.Marshal(t.Table)
	}, selectTables+`WHERE system_key = $1 ORDER BY key`, systemKey)
	return slices.DeleteFunc(tables, func(table []byte) bool { return table == nil }), err
}

// Selection gives a system's selection, or "", and the system as it was then.
func (s *Store) Selection(ctx context.Context, systemKey string) (selection string, system System, err error) {
	var systems []System
	var selections []string
	err = s.snapshot(ctx, func(batch *pgx.Batch) {
		collect(batch.Queue(selectSystems+`WHERE key = $1`, systemKey), scanSystem, &systems)
		collect(batch.Queue(selectSelection, systemKey), pgx.RowTo[string], &selections)
	})
	if err != nil || len(selections) == 0 {
		return "", system, err
	}
	return selections[0], systems[0], err
}
