# No result is cached, since Go cannot see a change in Java or in an engine.
GO_TEST = go test -count=1 -timeout 40m $(TESTFLAGS)
SEED ?= 1

.PHONY: build probe probe-check demo test test-slow test-long test-zipkin lint api docs load soak dist jre-image sender-image test-cluster differential predictions mutate bench bench-probe

build:
	go build -o bin/breakertest ./cmd/breakertest

# The jar is committed, so that `go install` carries it.
probe:
	go run ./internal/probe/build

probe-check:
	go run ./internal/probe/build -check

demo: build
	bin/breakertest demo

# The features assert on time, so they get the machine to themselves.
test:
	$(GO_TEST) $$(go list ./... | grep -v '/features$$')
	$(GO_TEST) ./features

# The packages that have end-to-end tests, some of which need an engine or Redis.
END_TO_END = BREAKERTEST_SLOW=1 $(GO_TEST) -p 1 $(sort $(dir $(shell grep -rl --include='*_test.go' testenv.Slow .)))
# These take long, and mostly repeat another test on a second Boot line, runtime or config.
LONG = EachKindIsAdoptedWithNoEdit/boot3|AdoptionTakesThreeCommands/container|AdoptionNamesATimeLimit|CheckFindsNothingWrong|GeneratedScenariosHold|ActuatorThatHangs|ModelAgreesWithTheGateway|UsesAClassArchive|DamagedCacheUnderAKoreanName

test-slow:
	$(END_TO_END) -skip '$(LONG)'

# What .ci/run has no time for. Run it before a release.
test-long: build
	$(END_TO_END) -run '$(LONG)'
	bin/breakertest run --reference --strict --runtime process --tags '@slow and not @load' --parallel 3 --out out/slow

# Sends a trace of the reference gateway to the real Zipkin server, which Maven fetches.
test-zipkin:
	mvn --quiet --batch-mode dependency:copy -Dartifact=io.zipkin:zipkin-server:3.5.1:jar:exec -DoutputDirectory=bin
	$(GO_TEST) -v ./steps -run RealZipkin -zipkin $(CURDIR)/bin/zipkin-server-3.5.1-exec.jar

lint:
	go vet ./...
	golangci-lint run

api:
	.ci/api

docs: build
	bin/breakertest steps --format markdown >docs/steps.md
	go test ./internal/lint -run ReferencePage -update

# The load tests wait for a JVM to settle and then run for minutes, which is too long for every change.
load: build
	bin/breakertest run --reference --strict --tags @load --out out/load

soak: build
	features/soak.sh

# Each binary carries the Linux mock for both kinds of engine, so that containers need no Go.
DIST_TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
DIST_MOCKS ?= amd64 arm64
DIST_BUILD = CGO_ENABLED=0 go build -trimpath -ldflags=-s
dist:
	rm -rf fixtures/mock/out
	for arch in $(DIST_MOCKS); do \
	  GOOS=linux GOARCH=$$arch $(DIST_BUILD) -o fixtures/mock/out/mock-linux-$$arch ./fixtures/mock/internal/mockd && \
	  gzip -n fixtures/mock/out/mock-linux-$$arch || exit; \
	done
	for target in $(DIST_TARGETS); do \
	  export GOOS=$${target%/*} GOARCH=$${target#*/}; \
	  $(DIST_BUILD) -tags breakertest_dist -o dist/breakertest-$$GOOS-$$GOARCH$$(go env GOEXE) ./cmd/breakertest || exit; \
	done
	rm -r fixtures/mock/out

jre-image:
	fixtures/stack/jre-image.sh

SENDER_IMAGE ?= localhost/breakertest-sender
SENDER_ARCH ?= $(shell go env GOARCH)

sender-image:
	CGO_ENABLED=0 GOOS=linux GOARCH=$(SENDER_ARCH) go build -o bin/breakertest-sender ./cmd/breakertest
	internal/kube/image.sh bin/breakertest-sender $(SENDER_IMAGE) $(SENDER_ARCH)

# Needs root, nginx and the programs of Kubernetes; docs/kubernetes.md lists them.
test-cluster: sender-image
	CGO_ENABLED=0 go build -o bin/pause ./internal/kube/clustertest/pause
	go test -c -o bin/cluster.test ./internal/kube/clustertest
	internal/kube/clustertest/cluster.sh bin/pause $(SENDER_IMAGE) bin/cluster.test -test.v -program bin/breakertest-sender -image $(SENDER_IMAGE) $(CLUSTER_TESTFLAGS)

# Checks the breaker model against the real gateway on random histories.
differential:
	BREAKERTEST_SLOW=1 $(GO_TEST) -v ./features/differential -histories 200 -seed $(SEED) -out $(CURDIR)/out/differential

# Holds the predictions of tune against the real gateway.
predictions:
	$(GO_TEST) -v ./features/predictions -predictions

# Breaks the reference config one setting at a time; the features must catch each.
mutate:
	$(GO_TEST) -v ./features/mutation -mutate

# Needs Linux, two cores and nginx; wrk, k6 and vegeta join in when they are on PATH.
bench: build
	go run ./bench $(BENCH)
	go test -run '^$$' -bench Throughput -cpu 1 -benchtime 20x -count 3 ./fixtures/mock
	go test -run '^$$' -bench Coordinator -cpu 1 -benchtime 1x -count 3 ./internal/senders

# Each count starts two fresh gateways, one of them with the probe.
bench-probe:
	go test -run '^$$' -bench ProbeCost -benchtime 15x -count 5 -timeout 40m ./steps/internal/system
