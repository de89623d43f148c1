package events

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/ame/api"
	"example.com/ame/internal/model"
	"example.com/ame/internal/validate"
)

// Outcome is what became of one message.
type Outcome struct {
	// Status is 0 if the receiver did not answer.
	Status int
	// Error is "" if it took the message. It never has a part of the URL or of the answer, which may hold secrets.
	Error      string
	RetryAfter time.Duration
}

var errLinkLocal = errors.New("link-local address")

// refuseLinkLocal sees the address that a name has resolved to, just before the connection is made.
func refuseLinkLocal(_, address string, _ syscall.RawConn) error {
	if resolved, err := netip.ParseAddrPort(address); err != nil || model.IsLinkLocal(resolved.Addr()) {
		return errLinkLocal
	}
	return nil
}

var notifierClient = func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Control: refuseLinkLocal}).DialContext
	return &http.Client{Transport: transport, Timeout: SendTimeout, CheckRedirect: followNoRedirect}
}()

// Post sends a notifier's receiver one message: a webhook's one event, or a chat's digest of several.
// The notifier has its secrets open. siteURL is where people reach AME.
func Post(ctx context.Context, n api.Notifier, batch []api.Event, siteURL string) Outcome {
	body, err := bodyOf(n, batch, siteURL)
	if err != nil {
		return Outcome{Error: "AME could not write the message."}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.URL, bytes.NewReader(body))
	if err != nil {
		return Outcome{Error: "The URL cannot be read. Save the notifier again."}
	}
	request.Header.Set("Content-Type", "application/json")
	if !jsontext.Value(body).IsValid() {
		request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	}
	request.Header.Set("User-Agent", "AME")
	for name, value := range n.Headers {
		request.Header.Set(name, value)
	}
	if n.Type == api.Webhook && sign(request.Header, n.Secret, batch[0].ID, body) != nil {
		return Outcome{Error: "The secret cannot sign. Save the notifier again."}
	}
	response, err := notifierClient.Do(request)
	if err != nil {
		return Outcome{Error: describeFailure(err)}
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10) // only so that the connection can be used again
	return outcomeOf(response, time.Now())
}

func bodyOf(n api.Notifier, batch []api.Event, siteURL string) ([]byte, error) {
	var text string
	switch {
	case n.Type == api.Slack:
		return json.Marshal(slackMessage(DigestOf(batch, siteURL)))
	case n.Type == api.Teams:
		return json.Marshal(teamsMessage(DigestOf(batch, siteURL)))
	case n.Body == nil:
		return json.Marshal(batch[0])
	case json.Unmarshal(n.Body, &text) == nil:
		return []byte(text), nil
	default:
		return n.Body, nil
	}
}

// sign adds the headers of Standard Webhooks. The id is the event's, so a receiver can tell a repeat.
func sign(header http.Header, secret, id string, body []byte) error {
	key, _ := validate.SigningKey(secret)
	signer, err := webhooks.NewWebhookRaw(key)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	header.Set(webhooks.HeaderWebhookID, id)
	header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(webhooks.HeaderWebhookSignature, signature)
	return err
}

func outcomeOf(response *http.Response, now time.Time) Outcome {
	outcome := Outcome{Status: response.StatusCode}
	if response.StatusCode < http.StatusMultipleChoices {
		return outcome
	}
	outcome.Error = fmt.Sprintf("The receiver answered %d %s.", response.StatusCode, http.StatusText(response.StatusCode))
	if response.StatusCode < http.StatusBadRequest {
		outcome.Error += " AME follows no redirect: save the URL that it leads to."
	}
	asked := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(asked, 10, 31); err == nil {
		outcome.RetryAfter = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(asked); err == nil {
		outcome.RetryAfter = until.Sub(now)
	}
	return outcome
}

// describeFailure says why no answer came, without the error's own text, which has the URL.
func describeFailure(err error) string {
	_, noSuchName := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, errLinkLocal):
		return "The host resolves to a link-local address, to which AME never posts."
	case noSuchName:
		return "The host's name could not be resolved."
	case untrusted:
		return "The receiver's certificate is not trusted, or is for another name. SSL_CERT_FILE names the authorities to trust."
	case errors.Is(err, http.ErrSchemeMismatch):
		return "The receiver speaks plain HTTP, and the URL says https."
	case errors.Is(err, syscall.ECONNREFUSED):
		return "The receiver refused the connection."
	case os.IsTimeout(err):
		return fmt.Sprintf("The receiver did not answer within %s.", SendTimeout)
	default:
		return "The connection failed or was cut before the receiver answered."
	}
}
