package main

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"example.com/ame/api"
	"example.com/ame/client"
)

func unsupported(what string) error {
	return client.Permanent(errors.New("this example agent does not support " + what))
}

// export lands a run's rows, and reports the highest filter value among them.
func (a agent) export(ctx context.Context, conn *pgx.Conn, run api.ClaimedRun, maskKey string) (completion api.Completion, err error) {
	definition, instruction := run.Definition, run.Instruction
	if definition.EnableCDC == 1 || definition.StopAtRow > 0 || len(definition.Substitutions) > 0 {
		return completion, unsupported("enableCDC, stopAtRow or substitutions")
	}
	if _, err := conn.Exec(ctx, instruction.SetupSQL); err != nil {
		return completion, err
	}
	query, err := conn.PgConn().Prepare(ctx, "", instruction.SQL, nil)
	if err != nil {
		return completion, err
	}
	sql, filter := instruction.SQL, -1
	if instruction.FilterOutput != "" {
		filter = slices.IndexFunc(query.Fields, func(column pgconn.FieldDescription) bool { return column.Name == instruction.FilterOutput })
		if filter < 0 {
			return completion, client.Permanent(fmt.Errorf("the query does not select %s, so the watermark cannot be found", instruction.FilterOutput))
		}
		// The database orders the values, so that the last is the highest whatever their type.
		sql = fmt.Sprintf("SELECT * FROM (%s\n) export ORDER BY %d", strings.TrimRight(sql, "; \r\n"), filter+1)
	}

	hide, err := newMasker(instruction.Masks, maskKey, query.Fields)
	if err != nil {
		return completion, client.Permanent(err)
	}
	var rows int64
	digest := sha256.New()
	size, err := land(filepath.Join(a.landing, instruction.OutputFileName), func(out io.Writer) error {
		write := newRowWriter(io.MultiWriter(out, digest), instruction.OutputFormat, query.Fields)
		result := conn.PgConn().ExecParams(ctx, sql, nil, nil, nil, nil)
		for ; result.NextRow(); rows++ {
			values := result.Values()
			if filter >= 0 && values[filter] != nil {
				completion.LastFilterValue = string(values[filter])
			}
			if values, err = hide(values); err != nil {
				return client.Permanent(err)
			}
			write(values)
		}
		_, err := result.Close()
		return err
	})
	completion.Outputs = []api.Output{{Name: instruction.OutputFileName, Rows: &rows, Bytes: &size, SHA256: hex.EncodeToString(digest.Sum(nil))}}
	return completion, err
}

// land writes a file under a hidden name and then renames it, so that readers
// see all of it or nothing. It is on disk before the watermark may move.
func land(path string, write func(io.Writer) error) (size int64, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return 0, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".unfinished-*")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	buffered := bufio.NewWriter(file)
	err = errors.Join(write(buffered), buffered.Flush(), file.Sync())
	size, seekErr := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, seekErr, file.Close()); err != nil {
		return 0, err
	}
	directory, err := os.Open(filepath.Dir(path))
	if err != nil {
		return 0, err
	}
	return size, errors.Join(os.Rename(file.Name(), path), directory.Sync(), directory.Close())
}
