.PHONY: build test

build:
	CGO_ENABLED=0 go build -o freshet ./cmd/freshet

test:
	scripts/test.sh
