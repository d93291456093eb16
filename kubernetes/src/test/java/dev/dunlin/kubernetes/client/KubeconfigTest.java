package dev.dunlin.kubernetes.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.kubernetes.client.auth.Kubeconfig;
import dev.dunlin.kubernetes.objects.Kind;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.testbed.ControlPlane;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class KubeconfigTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            server: 'ftp://localhost'                               | token: t          | :3: clusters[0].cluster.server: "ftp://localhost" is not an http or https URL
            server: 'https://localhost:1', certificate-authority: no | token: t          | no: no such file
            server: 'https://localhost:1', proxy-url: 'ftp://x'      | token: t          | must be an http URL, or a socks5 URL
            server: 'https://localhost:1'                           | token: a b        | :4: users[0].user: the token has spaces
            server: 'https://localhost:1'                           | as-groups: [root] | as-groups and as-user-extra need as
            server: 'https://localhost:1'                           | auth-provider: {name: oidc} | users[0].user.auth-provider: is not supported
            server: 'https://localhost:1', tls-server-name: a b     | token: t          | tls-server-name: "a b" is not a host name
            server: 'https://localhost:1', insecure-skip-tls-verify: true, certificate-authority-data: QQ== | token: t | not both
            server: 'https://localhost:1'                           | exec: {command: 'true', interactiveMode: Always} | the plug-in needs a terminal
            server: 'https://localhost:1'                           | exec: {command: 'false', apiVersion: client.authentication.k8s.io/v1} | the plug-in failed with exit status 1
            server: 'https://localhost:1'                           | exec: {command: echo, args: [secret]} | the plug-in gave no credentials
            server: 'https://localhost:1'                           | client-certificate-data: QQ==  | there is no PEM certificate
            server: 'https://localhost:1'                           | client-certificate-data: QQ==, client-key-data: QQ== | cannot use the client certificate
            """)
    void aFaultIsNamedWithItsLine(String cluster, String user, String message) throws IOException {
        Path file = write(cluster, user);

        assertThatThrownBy(() -> new ApiServer(file))
                .isInstanceOf(InputException.class)
                .hasMessageContaining(message);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"tokenFile: token", "exec: {command: ./plug-in, apiVersion: client.authentication.k8s.io/v1}"})
    void aTokenThatHasExpiredIsReadAgain(String user) throws Exception {
        assumeTrue(ControlPlane.isExpected());
        Kubeconfig real = Kubeconfig.find(ControlPlane.shared().adminConfig(), null);
        Path token = Files.writeString(directory.resolve("token"), "expired\n");
        Path plugin = Files.writeString(directory.resolve("plug-in"), """
                #!/bin/sh
                echo "$KUBERNETES_EXEC_INFO" | grep -q ExecCredential || exit 1
                echo 'a prompt for the user' >&2
                echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "'$(cat '%s')'"}}'
                """.formatted(token));
        assertThat(plugin.toFile().setExecutable(true)).isTrue();
        try (ApiServer server = new ApiServer(write(clusterOf(real), user))) {
            RequestChannel channel = server.channel(() -> true, RequestChannel.DEFAULT_TIMEOUT);
            assertThat(channel.get(Kind.NODE.path()).status()).isEqualTo(ApiResponse.UNAUTHORIZED);

            Files.writeString(token, real.user().text("token"));

            await().until(() -> channel.get(Kind.NODE.path()).isSuccess());
        }
    }

    @ParameterizedTest
    @CsvSource({
        "tls-server-name: kubernetes.default, true",
        "tls-server-name: elsewhere, false",
        "insecure-skip-tls-verify: true, true"
    })
    void theServerMustProveItsName(String setting, boolean accepted) throws Exception {
        assumeTrue(ControlPlane.isExpected());
        Kubeconfig real = Kubeconfig.find(ControlPlane.shared().adminConfig(), null);
        String cluster = setting.startsWith("insecure") ? clusterOf(real).replaceFirst(",.*", "") : clusterOf(real);

        try (ApiServer server = new ApiServer(
                write(cluster + ", " + setting, "token: '" + real.user().text("token") + "'"))) {
            assertThat(server.channel(() -> true, RequestChannel.DEFAULT_TIMEOUT)
                            .get(Kind.NODE.path())
                            .isSuccess())
                    .isEqualTo(accepted);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "genrsa -traditional",
                "genrsa",
                "ecparam -genkey -name prime256v1",
                "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-384",
                "genpkey -algorithm ed25519"
            })
    void aClientKeyOfAnyUsualFormIsPresentedAndIsReadAgainOnceItIsRefused(String generate) throws Exception {
        assumeTrue(ControlPlane.isExpected());
        ControlPlane plane = ControlPlane.shared();
        String signed = "req -new -key key -subj /O=system:masters/CN=me -x509 -CA '%s' -CAkey '%s'"
                .formatted(
                        plane.directory().resolve("clients.crt"),
                        plane.directory().resolve("accounts.key"));
        shell("openssl " + generate + " > key && openssl req -new -key key -subj /CN=nobody -x509 | cat - key > both");

        try (ApiServer server = new ApiServer(write(
                clusterOf(Kubeconfig.find(plane.adminConfig(), null)), "client-certificate: both, client-key: both"))) {
            RequestChannel channel = server.channel(() -> true, RequestChannel.DEFAULT_TIMEOUT);
            assertThat(channel.get(Kind.NODE.path()).status()).isEqualTo(ApiResponse.UNAUTHORIZED);
            shell("openssl " + signed + " | cat key - > both");

            await().until(() -> channel.get(Kind.NODE.path()).isSuccess());
        }
        shell("openssl " + generate + " > other");
        Path mismatched = write("server: 'https://localhost:1'", "client-certificate: both, client-key: other");
        assertThatThrownBy(() -> new ApiServer(mismatched)).hasMessageContaining("the key is not the certificate's");
    }

    private void shell(String command) throws Exception {
        assertThat(new ProcessBuilder("sh", "-c", command)
                        .directory(directory.toFile())
                        .start()
                        .waitFor())
                .as(command)
                .isZero();
    }

    private static String clusterOf(Kubeconfig real) {
        return "server: '%s', certificate-authority-data: %s"
                .formatted(
                        real.cluster().text("server"),
                        Base64.getEncoder().encodeToString(real.cluster().contents("certificate-authority")));
    }

    private Path write(String cluster, String user) throws IOException {
        return write(directory, cluster, user);
    }

    static Path write(Path directory, String cluster, String user) throws IOException {
        return Files.writeString(
                directory.resolve("config"), """
                current-context: here
                contexts: [{name: here, context: {cluster: one, user: me}}]
                clusters: [{name: one, cluster: {%s}}]
                users: [{name: me, user: {%s}}]
                apiVersion: v1
                kind: Config
                """.formatted(cluster, user).replace("\n", "\r\n"));
    }
}
