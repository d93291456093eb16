package dev.dunlin.console.dashboard;

/**
 * The sign-in form, or the page that leads on from a valid link.
 *
 * @param refusal empty unless a link or token has just been refused
 * @param next the page that was asked for
 */
record SignInPage(boolean signedIn, String refusal, String next) {}
