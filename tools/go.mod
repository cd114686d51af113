module agentgram/tools

go 1.26.0
