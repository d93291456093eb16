package dev.dunlin.pool.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.dunlin.console.api.Authenticator;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.loop.Threads;
import java.io.EOFException;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import jdk.net.ExtendedSocketOptions;
import org.jspecify.annotations.Nullable;

/**
 * Where the machine's accounts find its shared pool. The kernel says who has connected, and that account is told the
 * server's address and given a token, which lasts as long as the server.
 */
public final class SharedSocket implements AutoCloseable {
    private static final String PREFIX = "unix.";

    private final Path path;
    private final byte[] secret = Authenticator.randomToken().getBytes(UTF_8);
    private @Nullable ServerSocketChannel listener;

    public SharedSocket(Map<String, String> environment) {
        String named = environment.getOrDefault("DUNLIN_SOCKET", "");
        path = Path.of(named.isEmpty() ? "/run/dunlin/socket" : named);
    }

    /** Whether this machine has a shared pool, up or not. Only root's counts, since a job's environment is sent to it. */
    public boolean exists() {
        try {
            return Files.getAttribute(path, "unix:uid").equals(0);
        } catch (IOException none) {
            return false;
        }
    }

    public PoolClient connect() {
        try (SocketChannel server = SocketChannel.open(UnixDomainSocketAddress.of(path))) {
            String[] lines = new String(Channels.newInputStream(server).readAllBytes(), UTF_8).split("\n", -1);
            if (lines.length < 2) {
                throw new EOFException();
            }
            return new PoolClient(lines[0], lines[1]);
        } catch (IOException down) {
            throw new PoolException(
                    PoolException.Kind.UNREACHABLE,
                    "this machine's shared pool is not up; its administrator can start it, or remove " + path
                            + " if it is no longer shared. With DUNLIN_HOME set you have a pool of your own");
        }
    }

    /** The file stays when the server ends, so that nobody starts a pool of their own while it restarts. */
    public void listen(String url, Consumer<String> log) throws IOException {
        if (UnixAccounts.uid() != 0) {
            throw new InputException(
                    "--shared: only a server that runs as root can run each account's jobs with that account's rights");
        }
        refuseIfTaken();
        Path directory = requireNonNull(path.toAbsolutePath().getParent());
        if (!Files.exists(directory)) {
            Files.setPosixFilePermissions(
                    Files.createDirectories(directory), PosixFilePermissions.fromString("rwxr-xr-x"));
        }
        Path draft = Path.of(path + ".new");
        Files.deleteIfExists(draft);
        ServerSocketChannel own =
                ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(draft));
        listener = own;
        Files.move(
                Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rw-rw-rw-")),
                path,
                StandardCopyOption.ATOMIC_MOVE);
        Threads.start("shared-socket", () -> {
            while (own.isOpen()) {
                try (SocketChannel client = own.accept()) {
                    String user = client.getOption(ExtendedSocketOptions.SO_PEERCRED)
                            .user()
                            .getName();
                    client.write(UTF_8.encode(url + "\n" + tokenOf(user) + "\n"));
                } catch (IOException gone) {
                    // The client has left, or the server is ending.
                }
            }
        });
        log.accept("every account of this machine may use the pool, through " + path);
    }

    /** The account that was given a token, if one was. */
    public Optional<String> userOf(String token) {
        int end = token.lastIndexOf('.');
        return Optional.of(token)
                .filter(given -> listener != null && given.startsWith(PREFIX) && end > PREFIX.length())
                .map(given -> given.substring(PREFIX.length(), end))
                .filter(user -> Authenticator.isSame(token, tokenOf(user)));
    }

    @Override
    public void close() throws IOException {
        if (listener != null) {
            listener.close();
        }
    }

    private void refuseIfTaken() {
        try {
            connect();
        } catch (PoolException down) {
            return;
        }
        throw PoolException.failed("another server is already shared through " + path);
    }

    private String tokenOf(String user) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(secret, "HmacSHA256"));
            return PREFIX + user + "." + HexFormat.of().formatHex(mac.doFinal(user.getBytes(UTF_8)));
        } catch (GeneralSecurityException impossible) {
            throw new IllegalStateException(impossible);
        }
    }
}
