package dev.dunlin.cli.forwarding;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Hands a command to the home's server, and prints what that answers. It runs before anything else is loaded, so it uses
 * no lambda, no joining of strings with + and no other class of Dunlin's.
 */
public final class CommandClient {
    /** What {@link #forward} returns if the command is to be run in this process. */
    public static final int NOT_FORWARDED = -1;

    static final String SOCKET = "commands";

    // The kinds of frame that a server sends. Each has a number after it, and output has as many bytes.
    static final int OUT = 'o';
    static final int ERR = 'e';
    static final int WANTS_INPUT = 'i';
    static final int MAY_CHANGE = 'c';
    static final int EXIT = 'x';
    static final int DECLINED = 'd';

    private static final List<String> COMMANDS = List.of(
            "submit", "jobs", "history", "hold", "release", "remove", "move", "edit", "retry", "requeue", "signal",
            "nodes", "queues", "shim");

    private static final int LONGEST_SOCKET_PATH = 100;

    private final SocketChannel server;
    private final ByteArrayOutputStream inputTaken = new ByteArrayOutputStream();
    private boolean mayRunAgain = true;

    private CommandClient(SocketChannel server) {
        this.server = server;
    }

    /** Returns the command's exit status, or {@link #NOT_FORWARDED}. */
    public static int forward(String[] arguments, Map<String, String> environment) {
        if (arguments.length == 0
                || !COMMANDS.contains(arguments[0])
                || isSet(environment, "DUNLIN_SERVER")
                || isSet(environment, "DUNLIN_TOKEN")) {
            return NOT_FORWARDED;
        }
        File socket = new File(homeOf(environment), SOCKET);
        CommandClient client = null;
        try {
            // Only its own process can tell submit that some input has arrived which no job will get.
            if (!socket.exists() || (arguments[0].equals("submit") && System.in.available() > 0) || !isOwn(socket)) {
                return NOT_FORWARDED;
            }
            // Otherwise Java opens every jar in search of another provider. The check of /proc has shown this is Linux.
            System.setProperty("java.nio.channels.spi.SelectorProvider", "sun.nio.ch.EPollSelectorProvider");
            Path shortPath = reach(socket.toPath());
            try {
                client = new CommandClient(SocketChannel.open(UnixDomainSocketAddress.of(shortPath)));
            } finally {
                leave(shortPath, socket.toPath());
            }
            return client.run(arguments, environment);
        } catch (IOException gone) {
            if (client == null || client.mayRunAgain) {
                return client == null ? NOT_FORWARDED : client.takeBack();
            }
            System.err.println(
                    "dunlin: the server went away before it had answered; 'dunlin jobs' shows what it has done");
            return 1;
        }
    }

    /** What two processes must have in common for one to stand in for the other: their code, their rights and their view of files. */
    static String identity() throws IOException {
        String code = System.getProperty("java.class.path");
        StringBuilder identity =
                new StringBuilder(new File(code).getCanonicalPath()).append(new File(code).lastModified());
        for (String link : new String[] {"/proc/self/ns/mnt", "/proc/self/ns/pid", "/proc/self/root"}) {
            identity.append(Files.readSymbolicLink(Path.of(link)));
        }
        String status = status();
        return identity.append(field(status, "Uid:"))
                .append(field(status, "Gid:"))
                .append(field(status, "Groups:"))
                .append(System.getenv("TZ"))
                .toString();
    }

    /** A path that a socket's address has room for: the socket's own, or one through a new link. */
    static Path reach(Path socket) throws IOException {
        if (socket.toString().getBytes(UTF_8).length <= LONGEST_SOCKET_PATH) {
            return socket;
        }
        Path link = Path.of("/tmp/dunlin-"
                .concat(Long.toHexString(System.nanoTime()))
                .concat(Long.toHexString(ThreadLocalRandom.current().nextLong())));
        return Files.createSymbolicLink(link, socket.toAbsolutePath().getParent())
                .resolve(SOCKET);
    }

    static void leave(Path reached, Path socket) throws IOException {
        if (!reached.equals(socket)) {
            Files.delete(requireNonNull(reached.getParent()));
        }
    }

    private int run(String[] arguments, Map<String, String> environment) throws IOException {
        DataOutputStream request =
                new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(server), 1 << 16));
        write(request, identity());
        write(request, field(status(), "Pid:"));
        write(request, field(status(), "Umask:"));
        write(request, new File("").getAbsolutePath());
        request.writeBoolean(Boolean.getBoolean("dunlin.colours"));
        request.writeInt(arguments.length);
        for (String argument : arguments) {
            write(request, argument);
        }
        request.writeInt(environment.size());
        for (Map.Entry<String, String> variable : environment.entrySet()) {
            write(request, variable.getKey());
            write(request, variable.getValue());
        }
        request.flush();
        DataInputStream answer = new DataInputStream(new BufferedInputStream(Channels.newInputStream(server), 1 << 16));
        while (true) {
            int kind = answer.readByte();
            int number = answer.readInt();
            if (kind == EXIT || kind == DECLINED) {
                return kind == EXIT ? number : takeBack();
            } else if (kind == WANTS_INPUT) {
                byte[] input = System.in.readNBytes(number);
                inputTaken.write(input);
                request.writeInt(input.length);
                request.write(input);
                request.flush();
            } else {
                mayRunAgain = false;
                (kind == OUT ? System.out : System.err).write(answer.readNBytes(number));
                if (System.out.checkError()) {
                    System.err.println("dunlin: cannot write to standard output");
                    return 1;
                }
            }
        }
    }

    private int takeBack() {
        if (inputTaken.size() > 0) {
            System.setIn(new SequenceInputStream(new ByteArrayInputStream(inputTaken.toByteArray()), System.in));
        }
        return NOT_FORWARDED;
    }

    /** The environment, which may hold secrets, goes only to a process of the same user. */
    private static boolean isOwn(File socket) throws IOException {
        return Files.getAttribute(socket.toPath(), "unix:uid")
                .equals(Files.getAttribute(Path.of("/proc/self"), "unix:uid"));
    }

    /** As {@code Home.of} finds it. */
    static File homeOf(Map<String, String> environment) {
        String state = environment.getOrDefault("XDG_STATE_HOME", "");
        return isSet(environment, "DUNLIN_HOME")
                ? new File(environment.getOrDefault("DUNLIN_HOME", ""))
                : state.startsWith("/")
                        ? new File(state, "dunlin")
                        : new File(
                                environment.getOrDefault("HOME", System.getProperty("user.home")),
                                ".local/state/dunlin");
    }

    private static boolean isSet(Map<String, String> environment, String name) {
        return !environment.getOrDefault(name, "").isEmpty();
    }

    private static String status() throws IOException {
        try (InputStream status = new FileInputStream("/proc/self/status")) {
            return new String(status.readNBytes(1 << 16), UTF_8);
        }
    }

    private static String field(String status, String name) {
        int start = status.indexOf("\n".concat(name)) + 1 + name.length();
        return status.substring(start, status.indexOf('\n', start)).strip();
    }

    private static void write(DataOutputStream request, String text) throws IOException {
        byte[] bytes = text.getBytes(UTF_8);
        request.writeInt(bytes.length);
        request.write(bytes);
    }
}
