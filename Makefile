GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/tools/$(GOLANGCI_LINT_VERSION)/golangci-lint
CONDA := $(or $(TMPDIR),/tmp)/ame-conda
# Debian has no Vault, so it comes from conda-forge unless it is installed.
VAULT := $(if $(shell command -v vault),,$(CONDA)/vault)
NODE_PACKAGES := axe-core@4.10.3 @redocly/cli@2.87.0 openapi-typescript@7.13.0 openapi-fetch@0.17.0 typescript@5.9 @types/node@20
NODE_TOOLS := bin/tools/node_modules/.bin/redocly
CONCURRENT_TESTS := Replicas|AClaimThatWaits|AReaderWaits|ATroubledReceiver|AWaitingClaim|APollHolds|TheWorker|SystemIsLocked|ReadsOfASecret|AfterAFailover|LineageOutlasts|TwoEditors|Revocation

.PHONY: build run test race lint docs demo bench chaos simulate test-newest test-mysql

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o bin/ame ./cmd/ame

run: build
	exec bin/ame serve

test: $(NODE_TOOLS) $(VAULT)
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

# Only the tests of accessibility and of the spec need these; building AME needs no Node.
$(NODE_TOOLS):
	scripts/need npm
	npm install --silent --no-save --no-package-lock --prefix bin/tools $(NODE_PACKAGES)
