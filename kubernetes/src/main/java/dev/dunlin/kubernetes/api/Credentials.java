package dev.dunlin.kubernetes.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.KeyManager;
import org.jspecify.annotations.Nullable;

/** How to prove who we are. Tokens and certificates are read again as they are rotated. */
final class Credentials {
    /** Files are rotated long before they expire. */
    private static final long REREAD_NANOS = TimeUnit.MINUTES.toNanos(1);

    private static final long LEAST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Each part is empty if there is none. */
    private record Proof(String token, String certificate, String key) {}

    private final Kubeconfig kubeconfig;
    private final Kubeconfig.Entry user;
    private final Runnable onNewKey;
    private Proof proof;
    private volatile @Nullable ClientKey key;
    private long readAtNanos = System.nanoTime();

    /** @param onNewKey drops the connections that were made with the old one */
    Credentials(Kubeconfig kubeconfig, Runnable onNewKey) {
        this.kubeconfig = kubeconfig;
        this.onNewKey = onNewKey;
        user = kubeconfig.user();
        for (String setting : List.of("as", "username", "auth-provider")) {
            if (user.settings().get(setting).isPresent()) {
                throw user.settings()
                        .get(setting)
                        .error("is not supported; use a token, a client certificate or an exec plug-in");
            }
        }
        proof = read();
        key = keyOf(proof);
    }

    KeyManager[] keys() {
        return new KeyManager[] {new RotatingKey(() -> key)};
    }

    /** Empty if there is none. */
    synchronized String token() {
        if (System.nanoTime() - readAtNanos > REREAD_NANOS
                && !user.settings().get("exec").isPresent()) {
            renew();
        }
        return proof.token();
    }

    /** Reads the files again, or runs the plug-in again. */
    synchronized void renew() {
        if (System.nanoTime() - readAtNanos > LEAST_PAUSE_NANOS) {
            try {
                Proof next = read();
                if (!next.certificate().equals(proof.certificate())) {
                    key = keyOf(next);
                    onNewKey.run();
                }
                proof = next;
            } catch (InputException unreadable) {
                // The old ones may still serve, and the server's refusal is reported if they do not.
            }
            readAtNanos = System.nanoTime();
        }
    }

    private Proof read() {
        Proof found = new Proof(ownToken(), textOf("client-certificate"), textOf("client-key"));
        if (user.settings().get("exec").isPresent() && found.token().isEmpty()) {
            Field status = ExecPlugin.run(kubeconfig);
            boolean own = !found.certificate().isEmpty();
            found = new Proof(
                    status.get("token").text(),
                    own
                            ? found.certificate()
                            : status.get("clientCertificateData").text(),
                    own ? found.key() : status.get("clientKeyData").text());
        }
        if (!found.token().matches("[!-~]*")) {
            throw user.settings().error("the token has spaces or characters that a token cannot have");
        }
        return found;
    }

    private String ownToken() {
        Path file = user.path("tokenFile");
        try {
            return file == null ? user.text("token") : Files.readString(file).strip();
        } catch (IOException failure) {
            throw InputException.unreadable(String.valueOf(file), failure);
        }
    }

    private String textOf(String setting) {
        return new String(Objects.requireNonNullElse(user.contents(setting), new byte[0]), UTF_8);
    }

    private @Nullable ClientKey keyOf(Proof given) {
        try {
            return given.certificate().isEmpty() && given.key().isEmpty()
                    ? null
                    : ClientKey.of(given.certificate(), given.key());
        } catch (GeneralSecurityException failure) {
            throw user.settings().error("cannot use the client certificate and key: " + failure.getMessage());
        }
    }
}
