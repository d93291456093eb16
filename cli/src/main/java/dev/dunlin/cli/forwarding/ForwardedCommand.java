package dev.dunlin.cli.forwarding;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.runtime.input.InputException;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** One client's command, with streams that lead to that process. */
final class ForwardedCommand {
    final String identity;
    final int pid;
    final String[] arguments;
    private final int umask;
    private final Path directory;
    private final boolean colours;
    private final Map<String, String> environment = new HashMap<>();
    private final DataInputStream from;
    private final DataOutputStream to;
    private boolean ended;

    ForwardedCommand(SocketChannel client) throws IOException {
        from = new DataInputStream(new BufferedInputStream(Channels.newInputStream(client)));
        to = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(client)));
        identity = text();
        pid = Integer.parseInt(text());
        umask = Integer.parseInt(text(), 8);
        directory = Path.of(text());
        colours = from.readBoolean();
        arguments = new String[from.readInt()];
        for (int index = 0; index < arguments.length; index++) {
            arguments[index] = text();
        }
        for (int left = from.readInt(); left > 0; left--) {
            environment.put(text(), text());
        }
    }

    Terminal terminal(PoolAccess pool) {
        return new Terminal(
                input(),
                new PrintStream(new BufferedOutputStream(output(CommandClient.OUT), 1 << 16), false, UTF_8),
                new PrintStream(output(CommandClient.ERR), true, UTF_8),
                false,
                colours,
                environment,
                new Terminal.Forwarded(directory, umask, pool, this::decline));
    }

    void send(int kind, int number, byte... bytes) throws IOException {
        if (!ended) {
            to.writeByte(kind);
            to.writeInt(number);
            to.write(bytes);
            to.flush();
        }
    }

    /** Nothing is sent after this. */
    void end(int kind, int number) throws IOException {
        send(kind, number);
        ended = true;
    }

    private void decline() {
        try {
            end(CommandClient.DECLINED, 0);
        } catch (IOException gone) {
            ended = true;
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
                if (length == 0) {
                    return 0;
                }
                send(CommandClient.WANTS_INPUT, length);
                int count = from.readInt();
                from.readFully(bytes, offset, count);
                return count == 0 ? -1 : count;
            }
        };
    }

    private OutputStream output(int kind) {
        return new OutputStream() {
            @Override
            public void write(int one) throws IOException {
                send(kind, 1, (byte) one);
            }

            @Override
            public void write(byte[] bytes, int offset, int length) throws IOException {
                send(kind, length, Arrays.copyOfRange(bytes, offset, offset + length));
            }
        };
    }

    private String text() throws IOException {
        return new String(from.readNBytes(from.readInt()), UTF_8);
    }
}
