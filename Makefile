LINT := go tool -modfile=tools/go.mod golangci-lint
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
TEST_PACKAGES ?= ./...

# Every target compiles as a release does, so that they share one build cache. Only the race detector needs cgo.
export CGO_ENABLED := 0
export GOFLAGS += -trimpath

.PHONY: build run demo test e2e bench lint generate dist

build:
	go build -o bin/agentgram ./cmd/agentgram

# Pass flags as in: make run ARGS="--listen 127.0.0.1:9000"
run: build
	exec bin/agentgram serve $(ARGS)

demo: build
	exec bin/agentgram demo $(ARGS)

# The race detector would pause for a second at each exit, and vet is part of lint.
test:
	CGO_ENABLED=1 RAPID_SEED=1 GORACE=atexit_sleep_ms=0 go test -race -vet=off $(TEST_PACKAGES)

# One package at a time: several of them load the machine on purpose. Beside e2e/, the tag marks the tests of
# other packages that need the real sandbox or are slow.
E2E_ELSEWHERE = $(sort $(dir $(shell grep -rl --include='*_test.go' '^//go:build e2e' ./cmd ./internal)))

e2e: e2e/node_modules
	RAPID_SEED=1 go test -tags e2e -count=1 -p 1 -timeout 40m ./e2e/... $(E2E_ELSEWHERE)

bench: build
	go run ./cmd/bench --binary bin/agentgram $(ARGS)

lint:
	go vet -tags e2e ./...
	$(LINT) run

# The generated files are committed, so that Go alone builds the binary.
generate: node_modules
	go tool templ generate
	npm run --silent build
	UPDATE_GOLDEN=1 go test -count=1 -run 'Snapshot|Reference' ./mcp ./cmd/agentgram

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=agentgram-$$os-$$arch; \
		GOOS=$$os GOARCH=$$arch go build -buildvcs=auto -ldflags='-s -w' -o dist/$$name/agentgram ./cmd/agentgram; \
		cp -R README.md CHANGELOG.md SECURITY.md docs deploy examples dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS

node_modules e2e/node_modules: %node_modules: %package-lock.json
	cd ./$* && npm ci --no-audit --no-fund
	touch $@
