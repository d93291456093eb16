package dev.dunlin.pool.supervisor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dunlin.runtime.backend.BackendCommand;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SupervisorSocketTest {
    @Test
    void eachStartArrivesWithItsOwnEnvironmentAndNothingOfAnEarlierOne(@TempDir Path directory) throws Exception {
        UnixDomainSocketAddress address = UnixDomainSocketAddress.of(directory.resolve("s"));
        Random random = new Random(1);
        try (ServerSocketChannel listener =
                        ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address);
                SupervisorSocket server = new SupervisorSocket(SocketChannel.open(address));
                SupervisorSocket supervisor = new SupervisorSocket(listener.accept())) {
            for (int number = 0; number < 200; number++) {
                Map<String, String> environment = new HashMap<>();
                for (int left = random.nextInt(5); left > 0; left--) {
                    environment.put("V" + random.nextInt(4), "x".repeat(random.nextInt(3)));
                }
                BackendCommand.Start start = SupervisorTest.start("true", 0).with(environment);

                server.send(start);

                assertThat(supervisor.receive()).isEqualTo(start);
            }
        }
    }
}
