GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/tools/$(GOLANGCI_LINT_VERSION)/golangci-lint
CONDA := $(or $(TMPDIR),/tmp)/ame-conda
# Debian has no Vault, so it comes from conda-forge unless it is installed.
VAULT := $(if $(shell command -v vault),,$(CONDA)/vault)
AXE := bin/tools/node_modules/axe-core/axe.min.js
CONCURRENT_TESTS := Replicas|AClaimThatWaits|AReaderWaits|ATroubledReceiver|AWaitingClaim|APollHolds|TheWorker|SystemIsLocked|ReadsOfASecret|AfterAFailover|LineageOutlasts|TwoEditors|Revocation

.PHONY: build run test race lint docs demo bench chaos simulate test-newest test-mysql

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o bin/ame ./cmd/ame

run: build
	exec bin/ame serve

test: $(AXE) $(VAULT)
	scripts/need postgresql mariadb chromium curl python3 pgbouncer
	PATH=$$PATH:$(VAULT)/bin RAPID_SEED=$${RAPID_SEED:-1} go test -count=1 -timeout 30m ./...

# The packages that share memory between goroutines, and the tests of whole servers that work them hardest.
race:
	scripts/need postgresql gcc
	RAPID_SEED=$${RAPID_SEED:-1} go test -race -count=1 ./client $(addprefix ./internal/,access events handlers server/... service store)
	go test -race -count=1 -timeout 30m ./test -run '$(CONCURRENT_TESTS)'

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...
	go vet ./...
	cd bench && ../$(GOLANGCI_LINT) run ./... && go vet ./...

chaos:
	scripts/need postgresql
	AME_TEST_FAULTS=$${AME_TEST_FAULTS:-140} go test -count=1 -timeout 30m -v -run 'TestChaos' ./test

# The tests on the newest PostgreSQL. Its directory must be one that any user can enter.
test-newest: $(CONDA)/postgresql
	AME_POSTGRES_BIN=$</bin $(MAKE) test

test-mysql: $(CONDA)/mysql-server
	scripts/need postgresql
	AME_TEST_MYSQLD=$</bin/mysqld go test -count=1 -timeout 30m ./test -run 'OnEachSource/^MySQL$$'

simulate:
	GOGC=400 go test -count=1 -timeout 0 -v ./internal/core/simulation -histories 1000000 -mutants

$(CONDA)/%:
	@command -v micromamba >/dev/null || { echo "Install $* first, or micromamba to fetch it" >&2; exit 1; }
	micromamba create -y -q -p $@ -c conda-forge $*

demo:
	go build -o bin/ ./examples/postgres-agent ./examples/postgres-loader
	go run ./examples/demo

docs:
	go test ./internal/core/operator -run TestTheReferenceIsUpToDate -update

bench: build $(VAULT)
	scripts/need postgresql etcd
	cd bench && PATH=$$PATH:$(VAULT)/bin go run . -ame ../bin/ame $(BENCH)

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(dir $@)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

# Only the accessibility test needs this; building AME needs no Node.
$(AXE):
	scripts/need npm
	npm install --silent --no-save --no-package-lock --prefix bin/tools axe-core@4.10.3
