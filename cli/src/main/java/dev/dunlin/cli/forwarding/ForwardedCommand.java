package dev.dunlin.cli.forwarding;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.runtime.input.InputException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;

/** The connection with one run of the script {@code forward}, and streams that lead to that process. */
final class ForwardedCommand {
    // Exit statuses that have the launcher start Java after all, or save its input and ask again.
    private static final int DECLINED = 250;
    private static final int NEEDS_INPUT = 251;

    private static final int LONGEST_LINE = 200;

    /** The shell passes more than this on too slowly, and starts a program to copy it. */
    private static final int MOST_BYTES_THROUGH_SHELL = 8 << 10;

    private final Socket client;
    private final InputStream from;
    private boolean ended;

    ForwardedCommand(Socket client) throws IOException {
        this.client = client;
        client.setTcpNoDelay(true);
        from = new BufferedInputStream(client.getInputStream());
    }

    String readLine() throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = from.read(); next != '\n'; next = from.read()) {
            if (next < 0 || line.length() == LONGEST_LINE) {
                throw new EOFException();
            }
            line.append((char) next);
        }
        return line.toString();
    }

    /** Each character is a byte. */
    void send(String bytes) throws IOException {
        if (!ended) {
            client.getOutputStream().write(bytes.getBytes(ISO_8859_1));
        }
    }

    /** Nothing is sent after this. */
    void exit(int status) throws IOException {
        try {
            send("exit " + status + "\n");
        } finally {
            ended = true;
        }
    }

    Terminal terminal(CallerProcess caller, PoolAccess pool) throws IOException {
        Path savedInput = caller.savedInput();
        return new Terminal(
                savedInput == null ? unsavedInput() : new ByteArrayInputStream(Files.readAllBytes(savedInput)),
                new PrintStream(new BufferedOutputStream(output("out"), 1 << 19), false, UTF_8),
                new PrintStream(output("err"), true, UTF_8),
                false,
                caller.colours(),
                caller.environment(),
                new Terminal.Forwarded(caller.directory(), caller.umask(), pool, () -> {
                    throw abandon(DECLINED);
                }));
    }

    /** Returns what ends the command here. */
    private InputException abandon(int status) {
        try {
            exit(status);
        } catch (IOException gone) {
            // Its caller has been interrupted.
        }
        return new InputException("the command goes back to its launcher");
    }

    private InputStream unsavedInput() {
        return new InputStream() {
            @Override
            public int read() {
                throw abandon(NEEDS_INPUT);
            }

            @Override
            public int read(byte[] bytes, int offset, int length) {
                throw abandon(NEEDS_INPUT);
            }
        };
    }

    private OutputStream output(String kind) {
        return new OutputStream() {
            @Override
            public void write(int one) throws IOException {
                write(new byte[] {(byte) one}, 0, 1);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                String text = new String(bytes, offset, length, ISO_8859_1);
                if (length > MOST_BYTES_THROUGH_SHELL && kind.equals("out") && !ended) {
                    send("copy " + length + "\n" + text);
                    // That program may read ahead, so nothing more is sent until it has ended.
                    readLine();
                } else if (length > 0) {
                    // For printf's %b, since a shell's variable cannot hold a NUL.
                    String escaped = text.replace("\\", "\\\\").replace("\0", "\\0000");
                    send(kind + " " + escaped.length() + "\n" + escaped);
                }
            }
        };
    }
}
