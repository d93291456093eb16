package dev.dunlin.cli.forwarding;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.store.Home;
import dev.dunlin.runtime.input.InputException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.Socket;
import java.nio.file.Files;
import jdk.net.ExtendedSocketOptions;

/** The connection with one run of the script {@code forward}, and streams that lead to that process. */
final class ForwardedCommand {
    // Exit statuses that have the launcher start Java after all.
    private static final int DECLINED = 250;
    private static final int DECLINED_WITH_INPUT = 251;

    private static final int LONGEST_LINE = 200;

    /** The shell passes more than this on too slowly, and starts a program to copy it. */
    private static final int MOST_BYTES_THROUGH_SHELL = 8 << 10;

    private final Socket client;
    private final DataInputStream from;
    private final ByteArrayOutputStream inputTaken = new ByteArrayOutputStream();
    private boolean inputHasEnded;
    private boolean ended;

    ForwardedCommand(Socket client) throws IOException {
        this.client = client;
        client.setTcpNoDelay(true);
        from = new DataInputStream(new BufferedInputStream(client.getInputStream()));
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

    Terminal terminal(CallerProcess caller, PoolAccess pool, Home home) {
        return new Terminal(
                input(),
                new PrintStream(new BufferedOutputStream(output("out"), 1 << 19), false, UTF_8),
                new PrintStream(output("err"), true, UTF_8),
                false,
                caller.colours(),
                caller.environment(),
                new Terminal.Forwarded(caller.directory(), caller.umask(), pool, () -> decline(caller, home)));
    }

    private void decline(CallerProcess caller, Home home) {
        try {
            boolean hasInput = inputTaken.size() > 0;
            if (hasInput) {
                input().transferTo(OutputStream.nullOutputStream());
                Files.write(home.privateFile(home.path("input-" + caller.launcher())), inputTaken.toByteArray());
            }
            exit(hasInput ? DECLINED_WITH_INPUT : DECLINED);
        } catch (IOException failure) {
            throw InputException.unreadable("standard input", failure);
        }
        throw new InputException("the command needs a process of its own");
    }

    private InputStream input() {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] bytes, int offset, int length) throws IOException {
                if (length == 0 || inputHasEnded) {
                    return length == 0 ? 0 : -1;
                }
                send("input " + length + "\n");
                // The shell writes a line at a time, and each write would wait 40 ms for the one before to be answered.
                client.setOption(ExtendedSocketOptions.TCP_QUICKACK, true);
                int count = Integer.parseInt(readLine());
                from.readFully(bytes, offset, count);
                inputTaken.write(bytes, offset, count);
                // The shell waits for all that is asked, and a terminal gives its end only once.
                inputHasEnded = count < length && (count == 0 || bytes[offset + count - 1] != 0);
                return count == 0 ? -1 : count;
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
