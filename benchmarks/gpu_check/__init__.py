"""Holds each path that runs on a GPU against the CPU's numbers, offline and with random weights."""
