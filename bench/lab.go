package main

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// lab is one section's scratch directory and the processes it has started.
type lab struct {
	ctx       context.Context
	binary    string
	duration  time.Duration
	directory string
	processes []*exec.Cmd
}

func inLab(ctx context.Context, binary string, duration time.Duration, work func(*lab)) {
	l := &lab{ctx: ctx, binary: binary, duration: duration, directory: must(os.MkdirTemp("", "ame-bench-"))}
	defer os.RemoveAll(l.directory)
	defer func() {
		for _, process := range slices.Backward(l.processes) {
			stop(process)
		}
	}()
	work(l)
}

func stop(process *exec.Cmd) {
	_ = process.Process.Signal(syscall.SIGTERM) // it may have been stopped already
	_ = process.Wait()
}

func (l *lab) scratch() string { return must(os.MkdirTemp(l.directory, "")) }

// start runs a server, with its log in a file, and waits until readyURL answers.
func (l *lab) start(readyURL string, env []string, program string, arguments ...string) *exec.Cmd {
	log := must(os.CreateTemp(l.directory, "log-"))
	defer log.Close()
	process := exec.Command(program, arguments...)
	process.Env, process.Stdout, process.Stderr = append(env, "PATH="+os.Getenv("PATH"), "HOME="+l.directory), log, log
	check(process.Start())
	l.processes = append(l.processes, process)
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline) && l.ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if response, err := http.Get(readyURL); err == nil {
			response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return process
			}
		}
	}
	panic(fmt.Sprintf("%s did not start:\n%s", program, must(os.ReadFile(log.Name()))))
}

func freeAddress() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return listener.Addr().String()
}

// ame is a server with its private database and default settings.
type ame struct {
	address, dataDir, admin string
	process                 *exec.Cmd
}

func (l *lab) startAME() *ame {
	a := &ame{address: freeAddress(), dataDir: l.scratch()}
	a.process = l.start("http://"+a.address+"/readyz", []string{"AME_LISTEN=" + a.address, "AME_DATA_DIR=" + a.dataDir}, l.binary, "serve")
	a.admin = strings.TrimSpace(string(must(os.ReadFile(filepath.Join(a.dataDir, "admin.token")))))
	return a
}

// databaseURL reaches a database in a's private server.
func (a *ame) databaseURL(name string) string {
	return "postgres:///" + name + "?user=ame&host=" + filepath.Join(a.dataDir, "postgres")
}

// startReplica runs another server on a's database.
func (l *lab) startReplica(a *ame, env ...string) *ame {
	return l.startReplicaAs(a, env, l.binary, "serve")
}

// startCapped is startReplica for a server that dies if it maps more than 1 GiB of data, used or not.
func (l *lab) startCapped(a *ame) *ame {
	return l.startReplicaAs(a, nil, "prlimit", fmt.Sprint("--data=", 1<<30), l.binary, "serve")
}

func (l *lab) startReplicaAs(a *ame, env []string, program string, arguments ...string) *ame {
	replica := &ame{address: freeAddress(), admin: a.admin}
	defaults := []string{"AME_LISTEN=" + replica.address, "AME_DATABASE_URL=" + a.databaseURL("postgres"), "AME_KEYS_FILE=" + filepath.Join(a.dataDir, "ame.key")}
	replica.process = l.start("http://"+replica.address+"/readyz", append(defaults, env...), program, arguments...)
	return replica
}

// mebibytes reads a figure such as VmRSS or VmHWM from a process's status.
func (a *ame) mebibytes(figure string) float64 {
	_, rest, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", a.process.Process.Pid)))), figure+":")
	return must(strconv.ParseFloat(strings.Fields(rest)[0], 64)) / 1024
}

// busy gives the processor time that the server has used.
func (a *ame) busy() time.Duration {
	return processorTime(strings.Fields(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", a.process.Process.Pid))))))
}

func (l *lab) startEtcd() (address string) {
	address, peers := freeAddress(), "http://"+freeAddress()
	l.start("http://"+address+"/health", nil, "etcd", "--data-dir", l.scratch(),
		"--listen-client-urls", "http://"+address, "--advertise-client-urls", "http://"+address,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	return address
}
