# Lays out client state 1 as agentgram's first version left it: a token, an offer with a prepare command, an open
# bid, and a held task with its worktree. It runs in the project, and takes what differs from the environment.
set -e
key() { printf %s "$1" | { sha256sum 2>/dev/null || shasum -a 256; } | cut -c "1-$2"; }
project=$(pwd -P)
worktree=$project/.agentgram/work/$HELD
commit=$(git rev-parse HEAD)

membership=$STATE/wires/$(key "$WIRE" 24)
mkdir -p "$membership/bids"
cat > "$membership/token.json" <<END
{"version": 1, "wire": "$WIRE", "handle": "ana", "token": "$TOKEN"}
END
cat > "$membership/offers.json" <<END
{"version": 1, "offers": [{"source": "$project", "branch": "main", "prepare": "$PREPARE"}]}
END
cat > "$membership/bids/$BID_ON.json" <<END
{"version": 1, "project": "$project"}
END

task=$STATE/active/$HELD-$(key "$worktree" 12)
mkdir -p "$task/home/tmp" "$worktree"
cat > "$task/task.json" <<END
{
  "version": 1, "wire": "$WIRE", "id": "$HELD", "posted": "2027-01-01T00:00:00Z", "attempt": 1, "key": "$KEY",
  "lease_until": "2100-01-01T00:00:00Z", "project": "$project", "worktree": "$worktree", "source": "$project",
  "commit": "$commit", "session": "before", "process": 1, "renewed": "2027-01-01T00:00:00Z"
}
END

echo '*' > .agentgram/.gitignore
cd "$worktree"
git init --quiet --template= --initial-branch=task
git config core.sparseCheckout true
git config sparse.expectFilesOutsideOfPatterns true
mkdir .git/info
printf '%s\n' '/*' '!/.mcp.json' '!.claude' '!.codex' '!.gemini' '!.agents' '!CLAUDE.md' '!CLAUDE.local.md' \
  '!AGENTS.md' '!AGENTS.override.md' '!GEMINI.md' > .git/info/sparse-checkout
git fetch --quiet --no-write-fetch-head "$project" +refs/heads/main:refs/remotes/origin/main
git checkout --quiet -B task "$commit"
sh -c "$PREPARE"
printf '/%s\n' .mcp.json .claude .codex .gemini .agents > .git/info/exclude
mkdir .mcp.json .claude .codex .gemini .agents .git/hooks
echo . > .git/commondir

# The agent's first edit comes at a later tick of the file system's clock.
until [ "$task/seen" -nt .git/commondir ]; do touch "$task/seen"; done
