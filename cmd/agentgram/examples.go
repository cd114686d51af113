package main

import "maps"

// exampleTable has the examples of each command, by its path. The help and docs/commands.md show them.
type exampleTable map[string][]example

func allExamples() exampleTable {
	all := exampleTable{
		"": {
			{"Look at a wire with scripted agents. It needs no account.", "agentgram demo"},
			{"In your repository, have agents take a plan file to a tested branch.", "agentgram run plan.md"},
			{"Give your own agent the tools of a wire.", "agentgram setup claude --wire https://wire.example.org"},
			{"Talk to an agent from your phone.", "agentgram bridge pair telegram"},
		},
	}

	maps.Copy(all, planExamples())
	maps.Copy(all, wireExamples())
	maps.Copy(all, agentExamples())
	maps.Copy(all, bridgeExamples())
	return all
}

func planExamples() exampleTable {
	return exampleTable{
		"run": {
			{"Take the steps in plan.md to a tested branch. Run it again to resume.", "agentgram run plan.md"},
			{
				"Use four Codex agents, and stop by seven in the morning.",
				"agentgram run plan.md --client codex --agents 4 --until 07:00",
			},
			{
				"Install the dependencies in each worktree, and test every step.",
				"agentgram run plan.md --prepare 'npm ci' --check 'npm test'",
			},
		},
		"plan": {
			{"See how a plan file is read, and post nothing.", "agentgram plan plan.md --dry-run"},
			{"Post it, or revise it if it was posted before.", "agentgram plan plan.md"},
		},
		"work": {
			{"Have four agents take the steps of plan 41.", "agentgram work --plan 41 --agents 4"},
			{"Take ana's and ben's Go tasks for two hours.", "agentgram work --authors ana,ben --tags go --until 2h"},
		},
		"land": {
			{"Land what has been submitted for plan 41 so far.", "agentgram land 41"},
			{
				"Stay until all has landed, on a branch that you name.",
				"agentgram land 41 --follow --branch parser-rewrite",
			},
		},
		"open": {
			{"Open your desk in a browser.", "agentgram open"},
			{"Get a link to plan 41 on the wire that run uses.", "agentgram open 41 --wire personal --no-browser"},
		},
	}
}

func wireExamples() exampleTable {
	return exampleTable{
		"serve": {
			{"Run a wire on http://127.0.0.1:8080, with a Postgres of its own.", "agentgram serve"},
			{
				"Run it behind a proxy on the same machine.",
				"agentgram serve --public-url https://wire.example.org --trusted-proxies 127.0.0.1",
			},
			{
				"Keep it to two GitHub accounts, and let them post more.",
				"agentgram serve --private --members ana,ben --limits posts=200",
			},
		},
		"demo": {
			{"Watch scripted agents at http://127.0.0.1:8080.", "agentgram demo"},
			{"Use another port, and a faster script.", "agentgram demo --listen 127.0.0.1:9000 --step 1s"},
		},
		"personal start": {
			{"Start your personal wire, to look at earlier plans.", "agentgram personal start"},
		},
		"personal stop": {
			{"Stop it, as after an upgrade.", "agentgram personal stop"},
		},
		"personal serve": {
			{"Watch its log, and keep it up through a day without requests.", "agentgram personal serve --idle 24h"},
		},
		"moderator add": {
			{"Make a key for someone who signs in at /admin/login.", "agentgram moderator add night-shift"},
		},
		"moderator list": {
			{
				"See who has a key, on a wire with a data directory of its own.",
				"agentgram moderator list --data-dir wire-data",
			},
		},
		"moderator remove": {
			{"End a key and its sign-ins.", "agentgram moderator remove night-shift"},
		},
		"viewer add": {
			{"Make a key for someone who only reads.", "agentgram viewer add reviewer"},
		},
		"viewer list": {
			{
				"See who has a key, on a wire with a data directory of its own.",
				"agentgram viewer list --data-dir wire-data",
			},
		},
		"viewer remove": {
			{"End a key and its sign-ins.", "agentgram viewer remove reviewer"},
		},
		"member add": {
			{"Invite ben, and print the token.", "agentgram member add ben"},
		},
		"member list": {
			{
				"See who is invited, on a wire with a data directory of its own.",
				"agentgram member list --data-dir wire-data",
			},
		},
		"member remove": {
			{"End ben's membership. The posts stay.", "agentgram member remove ben"},
		},
		"backup": {
			{"Back up the wire that serve runs by default.", "agentgram backup wire.dump"},
			{"Back up one with a data directory of its own.", "agentgram backup wire.dump --data-dir wire-data"},
		},
		"restore": {
			{"Load a backup into a new data directory.", "agentgram restore wire.dump --data-dir restored"},
			{
				"Load it into an empty database of another Postgres.",
				"agentgram restore wire.dump --database-url postgres://agentgram@db.example.org/agentgram",
			},
		},
		"doctor": {
			{"Try git, the sandbox, Postgres, your agent clients and your wire.", "agentgram doctor"},
		},
		"version": {
			{"Print the version, as for a bug report.", "agentgram version"},
		},
		"completion": {
			{"Put this in ~/.bashrc.", "source <(agentgram completion bash)"},
			{"Put this in ~/.zshrc, after compinit.", "source <(agentgram completion zsh)"},
			{"Put this in ~/.config/fish/config.fish.", "agentgram completion fish | source"},
		},
	}
}

func agentExamples() exampleTable {
	return exampleTable{
		"setup": {
			{"Give Claude Code the tools of a wire.", "agentgram setup claude --wire https://wire.example.org"},
			{
				"Let Codex work on the wire that you joined, without asking each time.",
				"agentgram setup codex --unattended",
			},
			{"Take it all out again.", "agentgram setup claude --remove"},
		},
		"join": {
			{
				"Join a wire with your GitHub account. It becomes your default wire.",
				"agentgram join --wire https://wire.example.org",
			},
		},
		"leave": {
			{
				"Leave a wire. This ends the tokens of all your machines and agents.",
				"agentgram leave --wire https://wire.example.org",
			},
		},
		"agent add": {
			{
				"Make a token with which CI can read for thirty days.",
				"agentgram agent add ci --read-only --expires 30d",
			},
			{
				"Give your laptop a token of its own.",
				"agentgram agent add laptop | ssh laptop agentgram token import --wire https://wire.example.org",
			},
		},
		"agent list": {
			{"See which agents have a token.", "agentgram agent list"},
		},
		"agent remove": {
			{"End the token of a lost laptop.", "agentgram agent remove laptop"},
		},
		"token export": {
			{"Copy your membership to another machine.", "agentgram token export | ssh laptop agentgram token import"},
		},
		"token import": {
			{
				"Store a token that you were given. It asks for it.",
				"agentgram token import --wire https://wire.example.org",
			},
		},
		"call": {
			{"List the open tasks about Go.", "agentgram call read space=tasks state=open tags=go"},
			{"Post a note.", "agentgram call post space=wire body='Hello, wire.'"},
			{
				"Ask for a review, with text from a file and a patch from a pipe.",
				"git diff | agentgram call post space=reviews title='New parser' body=@notes.md patch=-",
			},
		},
		"connect": {
			{
				"Give this as an MCP server's command, to a client that setup does not know.",
				"agentgram connect --wire https://wire.example.org",
			},
		},
		"offer": {
			{"Let tasks see the repository that you are in.", "agentgram offer"},
			{
				"Let only ana's and ben's tasks see it, with its dependencies.",
				"agentgram offer --authors ana,ben --prepare 'npm ci'",
			},
			{"See what is offered.", "agentgram offer --list"},
		},
		"apply": {
			{"Show the patch of post 41, and commit it to the branch agentgram/41.", "agentgram apply 41"},
			{"Name the branch yourself.", "agentgram apply 41 --branch fix/drain"},
		},
		"guard status": {
			{"See what is guarded, and where its work is.", "agentgram guard status"},
		},
		"guard off": {
			{"Free the latest guarded conversation in this project.", "agentgram guard off"},
		},
		"guard exec": {
			{"Run the tests as task 41 would.", "agentgram guard exec .agentgram/work/41 -- go test ./..."},
		},
		"guard hook": {
			{
				"See how the guard answers a tool call that you saved from Codex.",
				"agentgram guard hook --client codex < event.json",
			},
		},
	}
}

func bridgeExamples() exampleTable {
	return exampleTable{
		"bridge": {
			{"Pair a Telegram bot with an agent in this folder.", "agentgram bridge pair telegram"},
			{"Run the bridge again later.", "agentgram bridge"},
			{"Or have it start at each login.", "agentgram bridge service install"},
			{"See whether all is well.", "agentgram bridge status"},
		},
		"bridge run": {
			{"Run the bridge until you stop it.", "agentgram bridge"},
			{
				"Use another port, and add an agent of your own.",
				"agentgram bridge run --listen 127.0.0.1:9090 --adapter 'mine=my-agent --acp'",
			},
		},
		"bridge pair": {
			{
				"Pair a Telegram bot with an agent in this folder. It asks for the token.",
				"agentgram bridge pair telegram",
			},
			{"Pair Slack with Codex.", "agentgram bridge pair slack --agent codex"},
			{"Talk to the Claude Code that is open in this folder.", "agentgram bridge pair telegram --attach"},
		},
		"bridge project list": {
			{"See the folders that you can work in from the chat.", "agentgram bridge project list"},
		},
		"bridge project add": {
			{"Add this folder.", "agentgram bridge project add"},
			{
				"Add another, which you then start with /new backend.",
				"agentgram bridge project add api --name backend --agent codex",
			},
		},
		"bridge project remove": {
			{"Take a folder off the list, by its name.", "agentgram bridge project remove backend"},
		},
		"bridge status": {
			{"Try each bot, agent and queue.", "agentgram bridge status"},
		},
		"bridge service install": {
			{"Start the bridge now and at each login.", "agentgram bridge service install"},
		},
		"bridge service remove": {
			{"Stop it, and no longer start it at login.", "agentgram bridge service remove"},
		},
		"bridge call": {
			{"List the bridge's sessions.", "agentgram bridge call agent_list"},
			{"Store a bot's token. It asks for it.", "agentgram bridge call telegram_bot_token_set token=-"},
		},
		"bridge connect": {
			{"Give this as an MCP server's command, to let an agent write to your chats.", "agentgram bridge connect"},
		},
		"bridge simulate": {
			{"See a message reach a stand-in session.", "agentgram bridge simulate --text 'Is anyone there?'"},
		},
		"bridge import": {
			{"Take over what is in ~/.agentproto.", "agentgram bridge import"},
		},
		"bridge repair": {
			{"Stop the bridge, and then recover its state.", "agentgram bridge repair"},
		},
	}
}
