package client

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"example.com/ame/internal/syntax/document"
)

// NewWithTokenFile is New for a token in a file, such as one that Kubernetes projects into a pod.
// The file is read for each request, so a new token is used at once.
func NewWithTokenFile(baseURL, path string) (*Client, error) {
	file := &tokenFile{path: path}
	if err := file.refresh(); err != nil {
		return nil, err
	}
	c := New(baseURL, "")
	c.token = file.current
	return c, nil
}

// FromEnvironment makes a Client for AME_URL, with AME_TOKEN or else the file in AME_TOKEN_FILE.
func FromEnvironment() (*Client, error) {
	address, token, path := os.Getenv("AME_URL"), os.Getenv("AME_TOKEN"), os.Getenv("AME_TOKEN_FILE")
	switch {
	case address == "" || token+path == "":
		return nil, errors.New("set AME_URL, and AME_TOKEN or AME_TOKEN_FILE")
	case token == "":
		return NewWithTokenFile(address, path)
	default:
		return New(address, token), nil
	}
}

type tokenFile struct {
	path string

	mu   sync.Mutex
	last string
}

// current gives the last token while the file is missing or empty, as it can be in the middle of being replaced.
func (f *tokenFile) current() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.refresh() // if the last token has ended too, AME says so
	return f.last
}

func (f *tokenFile) refresh() error {
	content, err := os.ReadFile(f.path)
	if err != nil {
		return fmt.Errorf("read the token: %w", err)
	}
	text, err := document.DecodeText(content)
	token := strings.TrimSpace(string(text))
	if err != nil || token == "" {
		return fmt.Errorf("read the token: %s is empty or not text", f.path)
	}
	f.last = token
	return nil
}
