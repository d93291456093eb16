package dev.dunlin.runtime.backend;

/** One try at running a task, counted from 1. A backend starts each at most once. */
public record Attempt(String task, int number) {}
