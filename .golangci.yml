version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam]
  settings:
    depguard:
      rules:
        parser:
          files: ["!**/internal/bind/**"]
          deny:
            - pkg: github.com/sqlc-dev/oliphant
              desc: only bind sees the parse tree
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
