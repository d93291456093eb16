package dev.dunlin.kubernetes.api;

import dev.dunlin.runtime.input.InputException;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.internal.KubeConfigUtils;
import io.fabric8.kubernetes.client.internal.SSLUtils;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.KeyManager;
import org.jspecify.annotations.Nullable;

/** How to prove who we are. The client library, which is slow to load, is used only for private keys and plug-ins. */
final class Credentials {
    /** Tokens in files are rotated long before they expire. */
    private static final long REREAD_NANOS = TimeUnit.MINUTES.toNanos(1);

    private static final long LEAST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final Kubeconfig kubeconfig;
    private final Kubeconfig.Entry user;
    private final @Nullable Path tokenFile;
    private @Nullable Config fromPlugin;
    private String token;
    private long readAtNanos = System.nanoTime();

    Credentials(Kubeconfig kubeconfig) {
        this.kubeconfig = kubeconfig;
        user = kubeconfig.user();
        for (String key : List.of("as", "username", "auth-provider")) {
            if (user.settings().get(key).isPresent()) {
                throw user.settings()
                        .get(key)
                        .error("is not supported; use a token, a client certificate or an exec plug-in");
            }
        }
        tokenFile = user.path("tokenFile");
        token = readToken();
    }

    /** Null without a client certificate. */
    KeyManager @Nullable [] keys() {
        byte[] certificate = user.contents("client-certificate");
        byte[] key = user.contents("client-key");
        try {
            if (certificate == null || key == null) {
                return fromPlugin == null || fromPlugin.getClientKeyData() == null
                        ? null
                        : SSLUtils.keyManagers(fromPlugin);
            }
            // The key store is only in memory, so its password guards nothing.
            String algorithm = Config.getKeyAlgorithm(new ByteArrayInputStream(key));
            return SSLUtils.keyManagers(
                    new ByteArrayInputStream(certificate),
                    new ByteArrayInputStream(key),
                    algorithm,
                    "dunlin",
                    null,
                    "changeit");
        } catch (IOException | GeneralSecurityException | RuntimeException failure) {
            throw user.settings().error("cannot use the client certificate and key: " + failure.getMessage());
        }
    }

    /** Empty if there is none. */
    synchronized String token() {
        if (tokenFile != null && System.nanoTime() - readAtNanos > REREAD_NANOS) {
            renew();
        }
        return token;
    }

    /** Reads the token's file again, or runs the plug-in again. */
    synchronized void renew() {
        if (System.nanoTime() - readAtNanos > LEAST_PAUSE_NANOS) {
            try {
                token = readToken();
            } catch (InputException unreadable) {
                // The old token may still serve, and the server's refusal is reported if it does not.
            }
            readAtNanos = System.nanoTime();
        }
    }

    private String readToken() {
        String read;
        try {
            read = tokenFile != null
                    ? Files.readString(tokenFile).strip()
                    : user.settings().get("exec").isPresent() ? runPlugin() : user.text("token");
        } catch (IOException failure) {
            throw InputException.unreadable(String.valueOf(tokenFile), failure);
        }
        if (!read.matches("[!-~]*")) {
            throw user.settings().error("the token has spaces or characters that a token cannot have");
        }
        return read;
    }

    private String runPlugin() {
        Config config = Config.empty();
        try {
            KubeConfigUtils.merge(
                    config,
                    null,
                    kubeconfig.files().stream()
                            .map(file -> KubeConfigUtils.parseConfig(
                                    file.toAbsolutePath().toFile()))
                            .toArray(io.fabric8.kubernetes.api.model.Config[]::new));
        } catch (RuntimeException failure) {
            throw user.settings().get("exec").error("the plug-in failed: " + failure.getMessage());
        }
        if (config.getAutoOAuthToken() == null && config.getClientKeyData() == null) {
            throw user.settings().get("exec").error("the plug-in gave no credentials");
        }
        fromPlugin = config;
        return Objects.requireNonNullElse(config.getAutoOAuthToken(), "");
    }
}
