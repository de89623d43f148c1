package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"example.com/ame/api"
)

// stage copies a delivery's rows into the temporary table staged, and checks that they are those which the agent reported.
func (l *loader) stage(ctx context.Context, tx pgx.Tx, delivery api.EventData) error {
	if _, err := tx.Exec(ctx, `CREATE TEMPORARY TABLE staged (line bigserial, attempt bigint, fields jsonb) ON COMMIT DROP`); err != nil {
		return err
	}
	var staged int64
	for _, output := range delivery.Outputs {
		rows, err := l.stageFile(ctx, tx, output)
		if err != nil {
			return err
		}
		staged += rows
	}
	if delivery.Rows != nil && *delivery.Rows != staged {
		return fmt.Errorf("its files have %d rows, and the agent reported %d", staged, *delivery.Rows)
	}
	return nil
}

func (l *loader) stageFile(ctx context.Context, tx pgx.Tx, output api.Output) (rows int64, err error) {
	file, err := l.landing.Open(output.Name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if _, err := tx.Exec(ctx, fmt.Sprintf(`ALTER TABLE staged ALTER attempt SET DEFAULT %d`, output.Attempt)); err != nil {
		return 0, err
	}
	digest := sha256.New()
	// JSON has no bare control character, so with these two each line is one value.
	copied, err := tx.Conn().PgConn().CopyFrom(ctx, io.TeeReader(file, digest), `COPY staged (fields) FROM STDIN (FORMAT csv, DELIMITER E'\x01', QUOTE E'\x02')`)
	if err == nil && output.SHA256 != "" && output.SHA256 != hex.EncodeToString(digest.Sum(nil)) {
		err = fmt.Errorf("%s is not the file that the agent reported", output.Name)
	}
	return copied.RowsAffected(), err
}
