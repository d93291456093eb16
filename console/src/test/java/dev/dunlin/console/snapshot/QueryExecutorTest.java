package dev.dunlin.console.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.dunlin.console.FakeHost;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.console.why.Why;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.Event;
import dev.dunlin.runtime.loop.Threads;
import io.javalin.http.TooManyRequestsResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class QueryExecutorTest {
    private final FakeHost host = new FakeHost().start(1);
    private final QueryExecutor queries = new QueryExecutor(host, new SnapshotProvider(host));

    @Test
    void oneQueryRunsFifteenWaitAndTheNextIsRefused() {
        CompletableFuture<Boolean> release = new CompletableFuture<>();
        AtomicInteger begun = new AtomicInteger();
        List<Thread> callers = IntStream.range(0, 16)
                .mapToObj(index -> Threads.start(
                        "caller",
                        () -> queries.withCopy(engine -> {
                            begun.incrementAndGet();
                            return release.join();
                        })))
                .toList();
        try {
            await().until(() ->
                    begun.get() > 0 && callers.stream().allMatch(caller -> caller.getState() == Thread.State.WAITING));

            assertThat(begun).hasValue(1);
            assertThatThrownBy(() -> queries.withCopy(Engine::policy)).isInstanceOf(TooManyRequestsResponse.class);
        } finally {
            release.complete(true);
        }
        await().until(() -> callers.stream().noneMatch(Thread::isAlive));
        assertThat(begun).hasValue(16);
        assertThat(queries.withCopy(Engine::policy)).isNotNull();
    }

    @Test
    void aQueryThatFailsFreesItsPlace() {
        for (int failures = 0; failures < 20; failures++) {
            assertThatThrownBy(() -> queries.withCopy(engine -> {
                        throw new IllegalStateException();
                    }))
                    .isInstanceOf(IllegalStateException.class);
        }

        assertThat(CompletableFuture.supplyAsync(() -> queries.withCopy(Engine::policy)))
                .succeedsWithin(Duration.ofMinutes(1));
    }

    @Test
    void whatAQueryChangesIsSeenByNobodyElse() {
        host.submit("runner", "ada", 4);

        queries.withCopy(engine -> {
            engine.apply(new Event.TaskEnded("runner"));
            return true;
        });

        assertThat(queries.why("runner", new Viewer("ada", true)).map(Why::reason))
                .contains("Running");
    }

    @Test
    void aTaskIsExplainedFromTheMomentItArrives() {
        assertThat(queries.why("giant", new Viewer("ada", true))).isEmpty();

        host.submit("giant", "ada", 64);

        assertThat(queries.why("giant", new Viewer("ada", true)).map(Why::reason))
                .contains("NeverFits");
    }
}
