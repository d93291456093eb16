package dev.dunlin.pool.api;

/**
 * A user's new token.
 *
 * @param server the address that goes with it
 * @param account whose rights the user's jobs will have
 */
public record IssuedToken(String user, String token, String server, String account) {}
