package main

type bridgeCommands struct{}
