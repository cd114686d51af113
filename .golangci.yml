version: "2"

run:
  build-tags: [e2e]

linters:
  default: standard
  enable:
    [bodyclose, depguard, errorlint, lll, misspell, nilerr, nolintlint, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    # The directions of docs/architecture.md. Each rule lists what its packages may import from this module.
    # Tests are free, since they run a real wire.
    depguard:
      rules:
        rules:
          files: ["**/internal/wire/*.go", "!$test"]
          list-mode: lax
          deny: [{ pkg: agentgram/, desc: the rules import nothing of ours }]
        text:
          files: ["**/internal/text/**", "!$test"]
          list-mode: lax
          allow: [agentgram/internal/text/, agentgram/internal/wire]
          deny: [{ pkg: agentgram/, desc: text knows only the rules }]
        protocol:
          files: ["**/internal/protocol/**", "!$test"]
          list-mode: lax
          allow: [agentgram/internal/text/, agentgram/internal/version, agentgram/internal/wire]
          deny: [{ pkg: agentgram/, desc: the protocol knows no program }]
        store:
          files: ["${config-path}/store/**", "!$test"]
          list-mode: lax
          allow: [agentgram/internal/text/, agentgram/internal/wire, agentgram/store/]
          deny: [{ pkg: agentgram/, desc: the store knows only the rules and text }]
        views:
          files: ["${config-path}/views/**", "!$test"]
          list-mode: lax
          allow: [agentgram/internal/text/, agentgram/internal/wire, agentgram/static]
          deny: [{ pkg: agentgram/, desc: a view gets plain values and never queries }]
        server:
          files:
            - ${config-path}/internal/server/**
            - ${config-path}/mcp/**
            - ${config-path}/handlers/**
            - "!**/pgtest/**"
            - "!$test"
          list-mode: lax
          allow:
            - agentgram/internal/protocol
            - agentgram/internal/server/
            - agentgram/internal/text/
            - agentgram/internal/version
            - agentgram/internal/wire
            - agentgram/static
            - agentgram/store
            - agentgram/views
          deny: [{ pkg: agentgram/, desc: "the wire knows neither the agent's side nor the bridge" }]
        web:
          files: ["${config-path}/web/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: agentgram/internal/agent, desc: "the wire does not know the agent's side" }
            - { pkg: agentgram/internal/bridge, desc: the wire does not know the bridge }
        agent:
          files: ["**/internal/agent/**", "!$test"]
          list-mode: lax
          allow:
            - agentgram/internal/agent/
            - agentgram/internal/clock
            - agentgram/internal/protocol
            - agentgram/internal/text/
            - agentgram/internal/version
            - agentgram/internal/wire
            - agentgram/plugin
          deny: [{ pkg: agentgram/, desc: "the agent's side reaches a wire only over HTTP" }]
        bridge:
          files: ["**/internal/bridge/**", "!$test"]
          list-mode: lax
          allow:
            - agentgram/internal/agent/
            - agentgram/internal/bridge
            - agentgram/internal/clock
            - agentgram/internal/protocol
            - agentgram/internal/text/
            - agentgram/internal/version
            - agentgram/internal/wire
          deny: [{ pkg: agentgram/, desc: the bridge reaches a wire only over HTTP }]
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-return
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      # A struct tag cannot be wrapped.
      - linters: [lll]
        source: '(help|jsonschema):"'

formatters:
  enable: [gofmt]
