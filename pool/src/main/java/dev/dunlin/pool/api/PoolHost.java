package dev.dunlin.pool.api;

import dev.dunlin.console.api.Authenticator;
import dev.dunlin.console.host.Accounting;
import dev.dunlin.console.host.Host;
import dev.dunlin.console.host.PeerView;
import dev.dunlin.console.host.TaskRecords;
import dev.dunlin.console.host.Viewer;
import dev.dunlin.engine.Engine;
import dev.dunlin.engine.cluster.Node;
import dev.dunlin.pool.flock.transport.Flock;
import dev.dunlin.pool.jobs.PoolException;
import dev.dunlin.pool.scheduling.Pool;
import dev.dunlin.pool.store.AttemptLog;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.Peaks;
import dev.dunlin.pool.store.UserTokens;
import dev.dunlin.pool.translation.PoolVocabulary;
import dev.dunlin.runtime.journal.JournalHeader;
import dev.dunlin.runtime.sizing.Size;
import io.javalin.http.HttpStatus;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** The pool as its console sees it. */
public final class PoolHost implements Host {
    public static final JournalHeader JOURNAL = JournalHeader.of("pool", true);

    private final Home home;
    private final Pool pool;
    private final Flock flock;
    private final String administratorToken;
    private final PoolRecords records;

    public PoolHost(Home home, Pool pool, Flock flock, String administratorToken) {
        this.flock = flock;
        this.home = home;
        this.pool = pool;
        this.administratorToken = administratorToken;
        records = new PoolRecords(home, pool);
    }

    /** Whose a token is, if anybody's. */
    public Optional<Viewer> viewerOf(String token) {
        if (Authenticator.isSame(token, administratorToken)) {
            return Optional.of(new Viewer(pool.users().administrator(), true));
        }
        try (Database database = Database.open(home)) {
            return new UserTokens(database).userOf(token).map(user -> new Viewer(user, false));
        }
    }

    @Override
    public Profile profile() {
        return new Profile("Pool", pool.machine().node().name(), PoolVocabulary.WORDS);
    }

    @Override
    public boolean isAlive() {
        return pool.isAlive();
    }

    @Override
    public boolean isReady() {
        return pool.isReady();
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        pool.bindTo(registry);
    }

    @Override
    public void follow(Consumer<Engine> follower) {
        pool.follow(follower);
    }

    @Override
    public void post(Runnable message) {
        pool.runOnLoop(message);
    }

    @Override
    public TaskRecords records() {
        return records;
    }

    @Override
    public boolean hides(String owner, Viewer viewer) {
        return records.hides(owner, viewer);
    }

    @Override
    public Optional<List<Size>> sizes() {
        try (Database database = Database.open(home)) {
            return Optional.of(new Peaks(database).report(pool.policy().sizingOrDefault()));
        }
    }

    @Override
    public Accounting accounting() {
        return (from, until) -> {
            try (Database database = Database.open(home)) {
                return new AttemptLog(database).over(from, until);
            }
        };
    }

    @Override
    public List<PeerView> peers() {
        return flock.peers();
    }

    @Override
    public OptionalInt statusOf(Exception failure) {
        if (!(failure instanceof PoolException known)) {
            return OptionalInt.empty();
        }
        HttpStatus status = switch (known.kind()) {
            case FORBIDDEN -> HttpStatus.FORBIDDEN;
            case UNREACHABLE, UNANSWERED -> HttpStatus.SERVICE_UNAVAILABLE;
            case FAILED -> HttpStatus.CONFLICT;
        };
        return OptionalInt.of(status.getCode());
    }

    @Override
    public Map<String, String> attributesOf(Node node) {
        Map<String, String> attributes = new LinkedHashMap<>();
        pool.machine().ad().forEach((name, expression) -> attributes.put(name, expression.source()));
        return attributes;
    }
}
