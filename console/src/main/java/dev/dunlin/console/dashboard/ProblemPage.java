package dev.dunlin.console.dashboard;

/**
 * An error.
 *
 * @param live whether it goes on asking, as for a node that has been deleted and may come back
 */
record ProblemPage(String title, String detail, boolean live) {}
