GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/tools/$(GOLANGCI_LINT_VERSION)/golangci-lint
AXE := bin/tools/node_modules/axe-core/axe.min.js

.PHONY: build run test lint docs demo bench

build:
	CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o bin/ame ./cmd/ame

run: build
	exec bin/ame serve

test: $(AXE)
	scripts/need postgresql mariadb chromium curl python3
	RAPID_SEED=$${RAPID_SEED:-1} go test -count=1 -timeout 30m ./...

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...
	go vet ./...
	cd bench && ../$(GOLANGCI_LINT) run ./... && go vet ./...

demo:
	go build -o bin/postgres-agent ./examples/postgres-agent
	go run ./examples/demo

docs:
	go test ./internal/operator -run TestTheReferenceIsUpToDate -update

bench: build
	scripts/need postgresql etcd
	cd bench && go run . -ame ../bin/ame $(BENCH)

$(GOLANGCI_LINT):
	GOBIN=$(abspath $(dir $@)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

# Only the accessibility test needs this; building AME needs no Node.
$(AXE):
	scripts/need npm
	npm install --silent --no-save --no-package-lock --prefix bin/tools axe-core@4.10.3
