// Command kitagent has the parts of the Go kit graded that the SQL example does not use: records, copies and tokens.
// It knows only the sources of ame conform.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"example.com/ame/api"
	"example.com/ame/client/agent"
)

func main() {
	agent.Agent{Supports: []string{"cursor", "files"}, Do: func(ctx context.Context, job *agent.Job) error {
		if job.Connection.Type == api.TypeFile {
			return copyFiles(job)
		}
		return readAPI(ctx, job)
	}}.Main()
}

func readAPI(ctx context.Context, job *agent.Job) error {
	token, err := signIn(ctx, job)
	if err != nil {
		return err
	}
	var records []json.RawMessage
	address := job.Instruction.URL + "?" + encode(job.Instruction.Parameters)
	if err := ask(ctx, http.MethodGet, address, http.Header{"Authorization": {"Bearer " + token}}, "", &records); err != nil {
		return err
	}
	for _, record := range records {
		if err := job.Record(record); err != nil {
			return err
		}
	}
	return nil
}

func signIn(ctx context.Context, job *agent.Job) (token string, err error) {
	var issued struct {
		AccessToken  string `json:"access_token"`
		RefreshToken string `json:"refresh_token"`
	}
	form := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	if err := ask(ctx, http.MethodPost, job.Connection.API.TokenURL, form, encode(job.Connection.API.Properties), &issued); err != nil {
		return "", err
	}
	job.Hide(issued.AccessToken)
	if issued.RefreshToken != "" {
		err = job.StoreRefreshToken(issued.RefreshToken)
	}
	return issued.AccessToken, err
}

func encode(pairs map[string]string) string {
	values := url.Values{}
	for name, value := range pairs {
		values.Set(name, value)
	}
	return values.Encode()
}

func ask[T any](ctx context.Context, method, address string, header http.Header, body string, answer *T) error {
	request, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal, _ := io.ReadAll(response.Body) // what has come of it will do
		return fmt.Errorf("%s: %s", response.Status, refusal)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

func copyFiles(job *agent.Job) error {
	directory := job.Instruction.FullPath
	entries, err := os.ReadDir(directory)
	if err != nil {
		return err
	}
	var found []api.File
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if strings.Contains(info.Name(), job.Instruction.FileName) {
			found = append(found, api.File{Path: info.Name(), Size: info.Size(), ModifiedAt: info.ModTime()})
		}
	}
	wanted, err := job.NewFiles(found)
	if err != nil {
		return err
	}
	for _, file := range wanted {
		if err := copyFile(job, filepath.Join(directory, file.Path)); err != nil {
			return err
		}
	}
	return nil
}

func copyFile(job *agent.Job, path string) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	return job.Copy(filepath.Base(path), content)
}
