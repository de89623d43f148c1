package conform

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"example.com/ame/api"
	"example.com/ame/internal/validate"
)

// proxy stands between the agent and AME. It notes what they say, and lets a check lose or delay it.
type proxy struct {
	url    string
	server *http.Server
	sender *http.Transport

	mu sync.Mutex
	// target is "" while AME is away.
	target  string
	claim   api.Claim
	claims  int
	log     []exchange
	meddler meddler
}

// exchange is one request of the agent's. Status and answer are zero until AME has answered.
type exchange struct {
	// route is the last part of its path, such as heartbeat; or claim, or complete for a batch too.
	route   string
	path    string
	request []byte
	status  int
	answer  []byte
}

// meddler may wait, and gives false to cut the connection. Either of its functions may be nil.
type meddler struct {
	beforeAME, afterAME func(exchange) bool
}

func startProxy() (*proxy, error) {
	listener, err := listenOnLoopback()
	if err != nil {
		return nil, err
	}
	p := &proxy{url: "http://" + listener.Addr().String(), sender: &http.Transport{DisableKeepAlives: true, DisableCompression: true}}
	p.server = &http.Server{Handler: p, ReadHeaderTimeout: patience}
	go func() { _ = p.server.Serve(listener) }() // until close
	return p, nil
}

func (p *proxy) close() { p.server.Close() }

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	e := exchange{route: routeOf(r.URL.Path), path: r.URL.Path, request: body}
	target, meddler := p.noteRequest(r, e)
	if target == "" || meddler.beforeAME != nil && !meddler.beforeAME(e) {
		panic(http.ErrAbortHandler)
	}
	header, err := p.forward(r, target, &e)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if meddler = p.noteAnswer(e); meddler.afterAME != nil && !meddler.afterAME(e) {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), header)
	w.Header().Del("Connection")
	w.WriteHeader(e.status)
	_, _ = w.Write(e.answer) // the agent may have gone
}

func routeOf(address string) string {
	for _, route := range []string{"claim", "complete"} {
		if strings.Contains(address, "/"+route+"/for/") {
			return route
		}
	}
	return path.Base(address)
}

func (p *proxy) forward(r *http.Request, target string, e *exchange) (http.Header, error) {
	request, err := http.NewRequestWithContext(r.Context(), r.Method, target+r.URL.RequestURI(), bytes.NewReader(e.request))
	if err != nil {
		return nil, err
	}
	request.Header = r.Header.Clone()
	request.Header.Del("Accept-Encoding") // the answer is read here too
	response, err := p.sender.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	e.status = response.StatusCode
	e.answer, err = io.ReadAll(response.Body)
	return response.Header, err
}

func (p *proxy) noteRequest(r *http.Request, e exchange) (target string, _ meddler) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.route == "claim" && r.Method == http.MethodPost {
		if claim, err := validate.Claim(e.request); err == nil {
			p.claim = claim
			p.claims++
		}
	}
	return p.target, p.meddler
}

func (p *proxy) noteAnswer(e exchange) meddler {
	p.mu.Lock()
	defer p.mu.Unlock()
	// An agent that does not wait for work asks many times a second.
	if e.route != "claim" || e.status != http.StatusOK || len(e.claimed()) > 0 {
		p.log = append(p.log, e)
	}
	return p.meddler
}

func (p *proxy) leadTo(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

func (p *proxy) meddle(m meddler) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.meddler = m
}

// reset is for the start of a check.
func (p *proxy) reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.log = nil
	p.meddler = meddler{}
}

func (p *proxy) lastClaim() api.Claim {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.claim
}

func (p *proxy) hasSeenClaim() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.claims > 0
}

// answered gives the exchanges of the present check that match.
func (p *proxy) answered(matches func(exchange) bool) []exchange {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.log), func(e exchange) bool { return !matches(e) })
}

// leaseOf gives the last lease that a run was handed out with, or "".
func (p *proxy) leaseOf(id string) (lease string) {
	for _, e := range p.answered(func(e exchange) bool { return e.route == "claim" }) {
		for _, run := range e.claimed() {
			if run.ID == id {
				lease = run.Lease
			}
		}
	}
	return lease
}

// lastRefusal describes the last request that AME has refused, for itself or within a batch, or gives "".
func (p *proxy) lastRefusal() (text string) {
	for _, e := range p.answered(func(exchange) bool { return true }) {
		var answer struct {
			api.Problem
			api.CompletionResults
		}
		_ = json.Unmarshal(e.answer, &answer)                                               // any other answer leaves it empty
		if e.status >= http.StatusBadRequest && (e.route != "heartbeat" || !e.saysStop()) { // checks end leases themselves
			text = "AME refused its request to " + e.path + ": " + answer.Error()
		}
		for _, result := range answer.Results {
			if result.Problem != nil {
				text = "AME refused its completion: " + result.Problem.Error()
			}
		}
	}
	return text
}

func (e exchange) claimed() []api.ClaimedRun {
	var answer struct{ Runs []api.ClaimedRun }
	_ = json.Unmarshal(e.answer, &answer) // a refusal has none
	return answer.Runs
}

func (e exchange) isAbout(id string) bool { return strings.Contains(e.path, id) }

// saysStop reports whether the answer tells the agent that its run is no longer its own.
func (e exchange) saysStop() bool {
	var beat api.Heartbeat
	_ = json.Unmarshal(e.answer, &beat) // any other answer leaves it empty
	return e.status == http.StatusConflict || beat.Cancelled
}

func (e exchange) isCheckpoint() bool {
	beat, err := validate.Heartbeat(e.request)
	return e.route == "heartbeat" && e.status == http.StatusOK && err == nil && beat.Checkpoint != nil
}
