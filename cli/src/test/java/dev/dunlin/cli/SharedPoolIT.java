package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assumptions.assumeThat;

import dev.dunlin.pool.machine.UnixAccounts;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs the unpacked archive, since other accounts may not be able to read the checkout. */
@Tag("slow")
class SharedPoolIT extends OnLauncher {
    @Test
    void eachAccountFindsThePoolAndIsKnownByItsUnixIdentity() throws Exception {
        assumeThat(UnixAccounts.uid()).as("only root can share a pool").isZero();
        shell("chmod 755 . && mkdir -m 777 work && mkdir install && tar -xzf '"
                        + Path.of(LAUNCHER).resolveSibling("cli/target")
                        + "'/dunlin-*.tar.gz -C install --strip-components=1")
                .succeeds();
        environment.put("DUNLIN_SOCKET", directory.resolve("socket").toString());
        write("server.out", "");
        Process server = launchShell(
                        "XDG_CACHE_HOME=/proc/none exec install/bin/dunlin serve --shared > server.out 2>&1")
                .start();
        eventually(() -> assertThat(directory.resolve("socket"))
                .as(Files.readString(directory.resolve("server.out")))
                .exists());

        assertThat(as("nobody", "run -- id -un").out()).isEqualTo("nobody\n");
        as("nobody", "submit --hold --name visible -- echo password").succeeds();

        assertThat(as("daemon", "jobs -o json").out()).contains("visible").doesNotContain("password");
        write("work/picky.sub", "executable = /bin/true\nrequirements = Name == \"password\"\nqueue\n");
        shell("cd work && dunlin submit picky.sub").succeeds();
        assertThat(as("daemon", "why 3.0").out())
                .contains("only its owner")
                .doesNotContain("password", "null", "none of the changes");
        assertThat(as("daemon", "remove 2").err()).contains("belongs to nobody");
        assertThat(as("daemon", "drain").err()).contains("administrator");
        assertThat(dunlin("remove", "--user", "nobody").out()).contains("Removed 1 job");
        assertThat(server.isAlive()).isTrue();
    }

    /** With a cache that cannot be written, no time goes into preparing a quick start. */
    private Result as(String user, String command) throws Exception {
        return shell("cd work && setpriv --reuid=" + user
                + " --regid=nogroup --clear-groups env -u DUNLIN_HOME HOME=/nonexistent" + " ../install/bin/dunlin "
                + command);
    }
}
