package agent

import (
	"context"
	"errors"
	"io"
	"slices"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/core/redact"
)

// Job is one run. Its methods are for one goroutine. An export writes with Rows, Record or Copy, and a profile with Rows.
type Job struct {
	api.ClaimedRun
	// Connection has its secrets open and its references resolved.
	Connection api.Connection

	// ctx is that of Do, kept so that each write can stop without being handed one.
	ctx    context.Context
	agent  Agent
	worker client.Worker

	parts   *parts
	records *recordWriter
	figures *api.Figures
	// copied are the files of Copy.
	copied []api.Output
	// cursor, if set, is reported in place of the highest value.
	cursor     string
	secrets    []string
	afterwards []func()
}

// Afterwards has a step taken once AME has accepted the run. Only then is it safe to delete a source's file, or to acknowledge a message.
func (j *Job) Afterwards(step func()) { j.afterwards = append(j.afterwards, step) }

// Hide has a secret that AME does not know, such as an access token, taken out of the job's error.
func (j *Job) Hide(secret string) { j.secrets = append(j.secrets, secret) }

type cleanedError struct {
	error
	text string
}

func (e cleanedError) Error() string { return e.text }
func (e cleanedError) Unwrap() error { return e.error }

func (j *Job) withoutSecrets(err error) error {
	if len(j.secrets) == 0 {
		return err
	}
	return cleanedError{err, redact.Failure(err.Error(), j.secrets)}
}

// SetCursor gives the value to report where no record has it: a field of an API's answer, or a change log's position.
func (j *Job) SetCursor(value string) { j.cursor = value }

// ReportCatalog answers a discovery.
func (j *Job) ReportCatalog(tables []api.Table) error {
	return j.worker.Persist(j.ctx, func(ctx context.Context) error {
		_, err := j.worker.Client.ReportCatalog(ctx, j.worker.System, api.Catalog{Tables: tables})
		return err
	})
}

// StoreRefreshToken keeps a token that the provider has issued in place of the connection's. Call it before you go on.
func (j *Job) StoreRefreshToken(token string) error {
	j.Hide(token)
	// The old token is spent, so this must be stored even if the run has been cancelled.
	return j.worker.Persist(context.WithoutCancel(j.ctx), func(ctx context.Context) error {
		_, err := j.worker.Client.RotateRefreshToken(ctx, j.worker.System, token)
		return err
	})
}

// NewFiles gives those of the files that match the instruction which no run has delivered. It is for the feature files.
func (j *Job) NewFiles(found []api.File) (wanted []api.File, err error) {
	err = j.worker.Persist(j.ctx, func(ctx context.Context) error {
		wanted, err = j.worker.Client.NewFiles(ctx, j.ClaimedRun, found)
		return err
	})
	return wanted, err
}

// Copy lands a file as it is, under a name that starts with the alias and the run's suffix.
// It refuses an export with masks or a choice of columns, since it would pass them by.
func (j *Job) Copy(name string, content io.Reader) error {
	picksColumns := len(j.Definition.ExclColumns) > 0 || !slices.Contains(j.Definition.InclColumns, "*")
	if len(j.Instruction.Masks) > 0 || picksColumns && j.Instruction.OutputFormat != "binary" {
		return client.Permanent(errors.New("this export has masks or a choice of columns, so its files cannot be copied as they are"))
	}
	file, err := createOutput(j.ctx, j.agent.Landing, j.Alias+"_"+j.Instruction.Suffix+"_"+name)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	output, err := file.land(nil)
	j.copied = append(j.copied, output)
	return err
}

// checkConvertible refuses what the kit would otherwise pass over without a word.
func (j *Job) checkConvertible() error {
	switch d := j.Definition; {
	case d == nil || j.parts != nil:
		return client.Permanent(errors.New("only an export or a profile has rows, and each has one set of them"))
	case d.EnableCDC == 1 || d.StopAtRow > 0 || len(d.Substitutions) > 0:
		return Unsupported("enableCDC, stopAtRow or substitutions")
	default:
		return nil
	}
}

func (j *Job) finish() (completion api.Completion, err error) {
	completion.Profile = j.figures
	if j.Kind != api.KindExport {
		return completion, nil
	}
	completion.Outputs = append([]api.Output{}, j.copied...)
	if j.parts != nil {
		last, err := j.parts.land()
		if err != nil {
			return completion, err
		}
		completion.Outputs = append(completion.Outputs, last)
		completion.LastFilterValue = string(j.parts.highest.value)
	}
	if j.cursor != "" {
		completion.LastFilterValue = j.cursor
	}
	return completion, nil
}

func (j *Job) discard() {
	if j.parts != nil {
		j.parts.file.Discard()
	}
}
