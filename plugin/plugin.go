// Package plugin is the Claude Code plugin, and the source from which setup equips every client.
package plugin

import "embed"

// Files are the plugin's server, hooks and skills.
//
//go:embed .mcp.json hooks skills
var Files embed.FS
