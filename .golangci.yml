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
        # The layers, from the bottom up. Each may import only what it lists of this module.
        foundations:
          files:
            - "**/internal/bag/**"
            - "**/internal/catalog/**"
            - "**/internal/convert/**"
            - "**/internal/expr/**"
            - "**/internal/store/**"
            - "**/internal/value/**"
            - "**/internal/sqlerr/**"
            - "**/stats/**"
            - "!$test"
          list-mode: lax
          deny: &upward [{pkg: github.com/freshetdb/freshet, desc: imports point down the layers}]
          allow: [
            &store github.com/freshetdb/freshet/internal/store,
            &sqlerr github.com/freshetdb/freshet/internal/sqlerr,
            &value github.com/freshetdb/freshet/internal/value,
            &stats github.com/freshetdb/freshet/stats,
          ]
        functions:
          files: ["**/internal/agg/**", "**/internal/builtin/**", "**/internal/rel/**", "**/internal/table/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &builtin github.com/freshetdb/freshet/internal/builtin,
            &bag github.com/freshetdb/freshet/internal/bag,
            &store-interface github.com/freshetdb/freshet/internal/store$,
            &catalog github.com/freshetdb/freshet/internal/catalog,
            &expr github.com/freshetdb/freshet/internal/expr,
            *sqlerr, *stats, *value,
          ]
        window:
          files: ["**/internal/window/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &agg github.com/freshetdb/freshet/internal/agg,
            *bag, *expr, *sqlerr, *stats, *value,
          ]
        plan:
          files: ["**/internal/plan/**", "**/internal/bind/**", "**/internal/copydata/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &window github.com/freshetdb/freshet/internal/window,
            &rel github.com/freshetdb/freshet/internal/rel,
            &table github.com/freshetdb/freshet/internal/table,
            *builtin, *agg, *bag, *store-interface, *catalog, *expr, *sqlerr, *stats, *value,
          ]
        optimize:
          files: ["**/internal/optimize/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &plan github.com/freshetdb/freshet/internal/plan,
            *builtin, *agg, *window, *rel, *bag, *table, *catalog, *expr, *sqlerr, *stats, *value,
          ]
        exec:
          files: ["**/internal/evict/**", "**/internal/exec/**", "**/internal/write/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &optimize github.com/freshetdb/freshet/internal/optimize,
            &copydata github.com/freshetdb/freshet/internal/copydata,
            *plan, *builtin, *agg, *window, *rel, *bag, *table, *store-interface, *catalog, *expr, *sqlerr, *stats, *value,
          ]
        flow:
          files: ["**/internal/flow/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &evict github.com/freshetdb/freshet/internal/evict,
            &exec github.com/freshetdb/freshet/internal/exec,
            *plan, *agg, *window, *bag, *table, *store-interface, *catalog, *expr, *sqlerr, *stats, *value,
          ]
        live:
          files: ["**/internal/live/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [*bag, *sqlerr, *stats, *value]
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &live github.com/freshetdb/freshet/internal/live,
            &flow github.com/freshetdb/freshet/internal/flow,
            &write github.com/freshetdb/freshet/internal/write,
            &bind github.com/freshetdb/freshet/internal/bind,
            *exec, *optimize, *plan, *rel, *bag, *table, *store, *catalog, *expr, *sqlerr, *stats, *value,
          ]
        client:
          files: ["**/internal/client/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &convert github.com/freshetdb/freshet/internal/convert,
            &engine github.com/freshetdb/freshet/internal/engine,
            *live, *bag, *sqlerr, *stats, *value,
          ]
        root:
          files: ["${base-path}/*.go", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &client github.com/freshetdb/freshet/internal/client,
            *convert, *engine, *live, *bag, *sqlerr, *stats, *value,
          ]
        sqldriver:
          files: ["**/sqldriver/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &root github.com/freshetdb/freshet$,
            *client, *convert, *engine, *bag, *sqlerr, *stats, *value,
          ]
        ways-in:
          files: ["**/internal/pgwire/**", "**/internal/httpapi/**", "**/internal/news/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [github.com/freshetdb/freshet/internal/socket, *engine, *live, *bag, *rel, *sqlerr, *stats, *value]
        server:
          files: ["**/internal/server/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &pgwire github.com/freshetdb/freshet/internal/pgwire,
            &httpapi github.com/freshetdb/freshet/internal/httpapi,
            *engine, *sqlerr, *stats, *value,
          ]
        demo:
          files: ["**/internal/demo/**", "!$test"]
          list-mode: lax
          deny: *upward
          allow: [
            &server github.com/freshetdb/freshet/internal/server,
            &news github.com/freshetdb/freshet/internal/news,
            *engine, *sqlerr, *stats, *value,
          ]
        flow-is-pure:
          files: ["**/internal/flow/**", "**/internal/evict/**", "!$test"]
          deny:
            - {pkg: sync$, desc: the caller runs one step at a time; readers use atomics}
            - {pkg: os, desc: &io flow does no I/O of its own}
            - {pkg: io, desc: *io}
            - {pkg: log, desc: *io}
            - {pkg: net, desc: *io}
            - {pkg: syscall, desc: *io}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
