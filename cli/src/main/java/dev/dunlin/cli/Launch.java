package dev.dunlin.cli;

import dev.dunlin.cli.forwarding.CommandClient;

/** Where the launchers start. It loads the commands only if the home's server does not run this one. */
public final class Launch {
    private Launch() {}

    public static void main(String[] arguments) {
        int status = CommandClient.forward(arguments);
        if (status == CommandClient.NOT_FORWARDED) {
            Dunlin.main(arguments);
        } else {
            Runtime.getRuntime().halt(status);
        }
    }
}
