package main

type agentCommands struct{}
