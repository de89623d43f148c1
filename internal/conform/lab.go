package conform

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rs/zerolog"

	"example.com/ame/api"
	"example.com/ame/client"
	"example.com/ame/internal/access"
	"example.com/ame/internal/crypto"
	"example.com/ame/internal/model"
	"example.com/ame/internal/server"
	"example.com/ame/internal/server/localdb"
	"example.com/ame/internal/server/settings"
)

// The agent may resolve the first two variables, and must not the third.
const (
	allowedReferences = "env:CONFORM_*"
	secretVariable    = "CONFORM_SECRET"
	maskKeyVariable   = "CONFORM_MASK_KEY"
	forbiddenVariable = "NOT_FOR_THE_AGENT"
)

// lab is all that an agent is graded in. Nothing of it outlasts close.
type lab struct {
	options Options
	landing string
	// closers undo each step of the start, and run from the last to the first.
	closers []func()

	config settings.Settings
	// server is nil while AME is away.
	server *server.Server
	// admin and asAgent reach it directly, and the agent through proxy.
	admin, asAgent         *client.Client
	adminToken, agentToken string
	proxy                  *proxy

	source source
	// secret opens the source, and for files is the key of its masks.
	secret, maskKey string

	agent   *process
	printed *transcript

	checksMade int
}

func startLab(ctx context.Context, options Options) (_ *lab, err error) {
	l := &lab{options: options, secret: "secret-" + rand.Text(), maskKey: "key-" + rand.Text(), printed: &transcript{copy: options.AgentOutput}}
	defer func() {
		if err != nil {
			l.close()
		}
	}()
	scratch, err := os.MkdirTemp("", "ame-conform-")
	if err != nil {
		return nil, err
	}
	l.onClose(func() { os.RemoveAll(scratch) })
	l.landing = filepath.Join(scratch, "landing")
	if err := os.Mkdir(l.landing, 0o700); err != nil {
		return nil, err
	}
	database, port, err := l.startDatabase(ctx, filepath.Join(scratch, "database"))
	if err != nil {
		return nil, err
	}
	if l.proxy, err = startProxy(); err != nil {
		return nil, err
	}
	l.onClose(l.proxy.close)
	if err := l.startAME(ctx, database.URL); err != nil {
		return nil, err
	}
	switch options.Source {
	case PostgreSQL:
		l.source, err = startPostgres(ctx, database.URL, port, l.secret)
	case REST:
		l.source, err = startREST(l.secret)
	default:
		l.maskKey = l.secret
		l.source, err = startFiles(filepath.Join(scratch, "source"), l.proxy)
	}
	if err != nil {
		return nil, err
	}
	l.onClose(l.source.close)
	l.onClose(func() { l.agent.stop() })
	return l, nil
}

func (l *lab) onClose(closer func()) { l.closers = append(l.closers, closer) }

func (l *lab) close() {
	for _, closer := range slices.Backward(l.closers) {
		closer()
	}
}

func listenOnLoopback() (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:0") }

// startDatabase runs AME's database. For an agent that reads PostgreSQL, the same server has the source, at a port.
func (l *lab) startDatabase(ctx context.Context, directory string) (database *localdb.DB, port int, err error) {
	// Another program can take the port before PostgreSQL has it.
	const tries = 3
	for range tries {
		if l.options.Source == PostgreSQL {
			listener, err := listenOnLoopback()
			if err != nil {
				return nil, 0, err
			}
			port = listener.Addr().(*net.TCPAddr).Port
			listener.Close()
		}
		database, err = localdb.Start(ctx, localdb.Options{DataDir: directory, BinDir: l.options.PostgresBin, LoopbackPort: port, Log: zerolog.Nop()})
		if err == nil {
			l.onClose(database.Close)
		}
		if err == nil || port == 0 {
			break
		}
	}
	return database, port, err
}

func (l *lab) startAME(ctx context.Context, databaseURL string) (err error) {
	if l.config, err = settings.Defaults(); err != nil {
		return err
	}
	l.config.Listen = "127.0.0.1:0"
	l.config.DatabaseURL = databaseURL
	l.config.Keys = crypto.GenerateKey()
	if err := l.serve(ctx); err != nil {
		return err
	}
	l.onClose(l.stopServing)
	owner := access.LocalAdmin("conform")
	admin, adminErr := l.server.Service.CreateToken(ctx, owner, api.TokenRequest{Name: "conform", Role: api.RoleAdmin})
	agent, agentErr := l.server.Service.CreateToken(ctx, owner, api.TokenRequest{Name: "agent", Role: api.RoleAgent, Systems: []string{system}})
	l.adminToken = admin.Token
	l.agentToken = agent.Token
	l.connectClients()
	return errors.Join(adminErr, agentErr)
}

// serve starts AME, or starts it again.
func (l *lab) serve(ctx context.Context) (err error) {
	if l.server, err = server.Start(ctx, l.config, zerolog.Nop()); err != nil {
		return err
	}
	l.proxy.leadTo(l.server.URL)
	l.connectClients()
	return nil
}

func (l *lab) connectClients() {
	l.admin = client.New(l.server.URL, l.adminToken)
	l.asAgent = client.New(l.server.URL, l.agentToken)
}

func (l *lab) stopServing() {
	if l.server != nil {
		l.proxy.leadTo("")
		_ = l.server.Stop() // all of it is thrown away
		l.server = nil
	}
}

func (l *lab) supports() model.Features { return model.FeaturesNamed(l.proxy.lastClaim().Supports...) }

// keepAgentRunning starts the agent's command unless it runs.
func (l *lab) keepAgentRunning() (err error) {
	if l.agent.isRunning() {
		return nil
	}
	l.agent.stop()
	l.agent, err = startProcess(l.options.Command, l.printed, []string{
		"AME_URL=" + l.proxy.url,
		"AME_TOKEN=" + l.agentToken,
		"AME_TOKEN_FILE=",
		"AME_SYSTEM=" + system,
		"AME_LANDING=" + l.landing,
		"AME_LEASE_SECONDS=" + strconv.Itoa(leaseSeconds),
		"AME_ALLOW=" + allowedReferences,
		secretVariable + "=" + l.secret,
		maskKeyVariable + "=" + l.maskKey,
		forbiddenVariable + "=" + l.secret,
		"no_proxy=127.0.0.1",
		"NO_PROXY=127.0.0.1",
	})
	return err
}
