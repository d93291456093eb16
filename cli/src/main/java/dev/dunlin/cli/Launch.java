package dev.dunlin.cli;

import dev.dunlin.cli.forwarding.CommandClient;
import java.util.Map;

/** Where the launchers start. It loads the commands only if the home's server does not run this one. */
public final class Launch {
    private Launch() {}

    public static void main(String[] arguments) {
        int status = forward(arguments, System.getenv());
        if (status == CommandClient.NOT_FORWARDED) {
            Dunlin.main(arguments);
        } else {
            Runtime.getRuntime().halt(status);
        }
    }

    /** The rehearsal calls this too, so that this class is in the archive. */
    static int forward(String[] arguments, Map<String, String> environment) {
        return CommandClient.forward(arguments, environment);
    }
}
