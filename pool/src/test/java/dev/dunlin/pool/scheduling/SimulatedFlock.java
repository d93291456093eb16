package dev.dunlin.pool.scheduling;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.pool.flock.protocol.FileTransfer;
import dev.dunlin.pool.flock.protocol.GuestStorage;
import dev.dunlin.pool.flock.protocol.Link;
import dev.dunlin.pool.flock.protocol.Message;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobRules;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.machine.Machine;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.pool.machine.Users;
import dev.dunlin.pool.staging.Stager;
import dev.dunlin.pool.store.Database;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.store.JobRecords;
import dev.dunlin.pool.store.JobStore;
import dev.dunlin.pool.store.Peers;
import dev.dunlin.runtime.backend.Attempt;
import dev.dunlin.runtime.backend.Backend;
import dev.dunlin.runtime.backend.BackendCommand;
import dev.dunlin.runtime.backend.Outcome;
import dev.dunlin.runtime.policy.HostPolicy;
import dev.dunlin.runtime.policy.PolicyFile;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Pools with their real life cycles and databases, and with simulated clocks, networks, supervisors and files. A kill
 * throws a server away, perhaps between hearing of something and storing it.
 */
@SuppressWarnings("ReferenceEquality") // Each life of a server has components of its own.
final class SimulatedFlock implements AutoCloseable {
    static final long LEASE_MILLIS = 20_000;

    /** One run of a job's process, anywhere. */
    static final class Execution {
        final String job;
        final String pool;
        final BackendCommand.Start start;
        Outcome outcome;

        Execution(String job, String pool, BackendCommand.Start start) {
            this.job = job;
            this.pool = pool;
            this.start = start;
        }
    }

    private record Due(long time, long order, Runnable action) {}

    final Random random;
    final List<Execution> executions = new ArrayList<>();
    final List<String> violations = new ArrayList<>();
    final List<Route> routes = new ArrayList<>();

    /** By job, the attempt whose output was put in place last. */
    final Map<String, Integer> outputs = new HashMap<>();

    long longestDelay = 5;

    private final PriorityQueue<Due> agenda =
            new PriorityQueue<>(Comparator.comparingLong(Due::time).thenComparingLong(Due::order));
    private final List<Member> members = new ArrayList<>();
    private long now;
    private long scheduled;

    SimulatedFlock(long seed) {
        random = new Random(seed);
    }

    Member pool(String name, int cores, String policy) {
        Member member =
                new Member(name, cores, PolicyFile.read(new ByteArrayInputStream(policy.getBytes(UTF_8)), name));
        members.add(member);
        member.start();
        return member;
    }

    Route join(Member borrower, Member lender) {
        Route route = new Route(borrower, lender);
        routes.add(route);
        Peers peers = new Peers(lender.database);
        peers.redeem(peers.invite(borrower.name, "guests", 1, Instant.now().plusSeconds(60)), borrower.name);
        borrower.tell(server -> server.borrowing().add(lender.name, LEASE_MILLIS, route));
        route.keepUp();
        return route;
    }

    void after(long millis, Runnable action) {
        agenda.add(new Due(now + millis, scheduled++, action));
    }

    void runFor(long millis) {
        long end = now + millis;
        while (!agenda.isEmpty() && agenda.element().time() <= end) {
            Due due = agenda.remove();
            now = due.time();
            due.action().run();
        }
        now = end;
    }

    List<String> poolsOf(String job) {
        return executions.stream()
                .filter(execution -> execution.job.equals(job))
                .map(execution -> execution.pool)
                .toList();
    }

    @Override
    public void close() {
        members.forEach(member -> member.database.close());
    }

    private long delay() {
        return 1 + random.nextLong(longestDelay);
    }

    /** A pool, and its supervisor, which outlives its server. */
    final class Member implements Backend, GuestStorage {
        final String name;
        final Database database = Database.inMemory();
        final Map<Attempt, Execution> known = new LinkedHashMap<>();

        /** Null while it is down. */
        PoolComponents server;

        double clockRate = 1;

        /** Who submits the next jobs. */
        String owner = "ann";

        /** If not zero, it dies as it next hears of something, and is down for so long. */
        long doomedFor;

        private final Machine machine;
        private final HostPolicy policy;
        private final long clockOffset = random.nextLong(1, 1_000_000_000);
        private final Map<String, Long> leases = new HashMap<>();

        private final Map<String, Listener> listeners = new HashMap<>();
        private final Map<Execution, String> accounts = new HashMap<>();
        private long wakeAt = Long.MAX_VALUE;

        Member(String name, int cores, Policy policy) {
            this.name = name;
            this.policy = HostPolicy.of(policy);
            machine = Machine.discover(
                    new Machine.Settings(
                            name,
                            1_000L * cores,
                            null,
                            0,
                            null,
                            new ClassAd().put("Cores", cores),
                            Machine.Kind.PROCESSES),
                    Map.of("PATH", ""),
                    line -> {});
        }

        /** The argument of each job is its name in the flock, and then how long it runs. */
        List<String> submit(int count, long runMillis, int gangSize, int cores, String queue, String rank) {
            return submit(count, runMillis, gangSize, cores, queue, rank, Map.of(), 0);
        }

        List<String> submit(
                int count,
                long runMillis,
                int gangSize,
                int cores,
                String queue,
                String rank,
                Map<String, String> attributes,
                int priority) {
            long number = JobStore.inMemory(database).reserve(1);
            List<String> names = IntStream.range(0, count)
                    .mapToObj(index -> name + "/" + number + "." + index)
                    .toList();
            List<JobSpec> jobs = names.stream()
                    .map(job -> new JobSpec(
                            new JobSpec.Program("work", List.of(job, Long.toString(runMillis)), "/", 0, false),
                            Map.of(),
                            Map.of(),
                            JobSpec.Streams.none(BackendCommand.Unnamed.KEPT),
                            JobSpec.Request.ofCores(1_000L * cores),
                            new JobSpec.Matching(attributes, null, rank, null),
                            new JobSpec.Handling(priority, queue, null, false, null, null, null, null, 0),
                            new JobSpec.Transfer(
                                    "IF_NEEDED", null, null, null, false, null, queue.equals("local"), true, false),
                            JobRules.NONE))
                    .toList();
            tell(parts -> parts.submissions()
                    .accept(Submission.of(number, jobs, List.of(), gangSize, false), owner, "ann", Instant.now()));
            return names;
        }

        PoolJob job(String flockName) {
            return new JobRecords(database).require(JobId.parse(flockName.substring(name.length() + 1)));
        }

        void kill(long downMillis) {
            if (server != null) {
                server = null;
                listeners.clear();
                routes.stream()
                        .filter(route -> route.borrower == this || route.lender == this)
                        .forEach(Route::cut);
                after(downMillis, this::start);
            }
        }

        void start() {
            PoolComponents[] own = {null};
            Executor later = work -> after(delay(), () -> {
                if (server == own[0]) {
                    tell(unused -> work.run());
                }
            });
            Pool.Setup setup = new Pool.Setup(
                    JobStore.inMemory(database),
                    this,
                    new Stager(new Home(Path.of("/none")), () -> Path.of("/none"), null, line -> {}),
                    machine,
                    new Users(UnixAccounts.own().name()),
                    new Pool.Flocking(this::clock, later, this),
                    line -> {});
            server = own[0] = PoolComponents.assemble(setup, policy, Runnable::run);
            wakeAt = Long.MAX_VALUE;
            server.dispatcher().recover();
            routes.stream()
                    .filter(route -> route.borrower == this)
                    .forEach(route -> server.borrowing().add(route.lender.name, LEASE_MILLIS, route));
            tell(unused -> {});
        }

        void tell(Consumer<PoolComponents> news) {
            if (server == null) {
                return;
            }
            news.accept(server);
            if (doomedFor > 0) {
                kill(doomedFor);
                doomedFor = 0;
                return;
            }
            Instant due = server.dispatcher().round(Instant.now());
            long at = due == null
                    ? Long.MAX_VALUE
                    : now + Math.max(1, Duration.between(Instant.now(), due).toMillis() + 1);
            if (at < wakeAt) {
                wakeAt = at;
                after(at - now, () -> {
                    if (wakeAt == now) {
                        wakeAt = Long.MAX_VALUE;
                        tell(unused -> {});
                    }
                });
            }
        }

        @Override
        public JobSpec relocate(JobSpec remote) {
            return remote;
        }

        @Override
        public void clear(PoolJob guest, Runnable done) {
            PoolComponents asker = server;
            after(delay(), () -> tell(present -> (present == asker ? done : (Runnable) () -> {}).run()));
        }

        @Override
        public void connect(String account, Listener next) {
            PoolComponents asker = server;
            after(
                    delay(),
                    () -> tell(present -> {
                        if (present == asker) {
                            listeners.put(account, next);
                            List<Execution> mine = known.values().stream()
                                    .filter(execution -> accounts.get(execution).equals(account))
                                    .toList();
                            next.connected(
                                    order -> obey(order, account),
                                    mine.stream()
                                            .map(execution -> execution.start.attempt())
                                            .collect(Collectors.toSet()),
                                    0);
                            mine.stream()
                                    .filter(execution -> execution.outcome != null)
                                    .forEach(execution -> next.ended(execution.outcome));
                        }
                    }));
        }

        @Override
        public void close() {}

        private void obey(BackendCommand order, String account) {
            if (order instanceof BackendCommand.Start start && !known.containsKey(start.attempt())) {
                Optional.ofNullable(start.lease()).ifPresent(this::renew);
                begin(new Execution(start.command().get(1), name, start), account);
            } else if (order instanceof BackendCommand.Renew renew) {
                renew(renew.lease());
            } else if (order instanceof BackendCommand.Stop stop && known.containsKey(stop.attempt())) {
                Execution execution = known.get(stop.attempt());
                after(Math.min(stop.graceMillis(), delay()), () -> end(execution, Outcome.Cause.STOPPED));
            } else if (order instanceof BackendCommand.Forget forget) {
                known.remove(forget.attempt());
            }
        }

        private void begin(Execution execution, String account) {
            if (executions.stream().anyMatch(other -> other.job.equals(execution.job) && other.outcome == null)) {
                violations.add(execution.job + " runs twice at once, at " + now);
            }
            executions.add(execution);
            known.put(execution.start.attempt(), execution);
            accounts.put(execution, account);
            after(Long.parseLong(execution.start.command().get(2)), () -> end(execution, Outcome.Cause.EXITED));
        }

        private void renew(BackendCommand.Lease lease) {
            leases.put(lease.holder(), lease.until());
            after(
                    (long) Math.ceil(Math.max(0, lease.until() - clock()) / clockRate) + 1,
                    () -> List.copyOf(known.values()).stream()
                            .filter(execution -> execution.start.lease() != null
                                    && leases.get(execution.start.lease().holder()) <= clock())
                            .forEach(execution -> end(execution, Outcome.Cause.LEASE_OVER)));
        }

        private void end(Execution execution, Outcome.Cause cause) {
            if (execution.outcome == null) {
                execution.outcome = new Outcome(
                        execution.start.attempt(),
                        cause,
                        cause == Outcome.Cause.EXITED ? 0 : null,
                        null,
                        0,
                        0,
                        0,
                        0,
                        0,
                        "");
                if (execution.start.lease() == null && cause == Outcome.Cause.EXITED) {
                    outputs.put(execution.job, execution.start.attempt().number());
                }
                Optional.ofNullable(listeners.get(accounts.get(execution)))
                        .ifPresent(own -> tell(unused -> own.ended(execution.outcome)));
            }
        }

        private long clock() {
            return clockOffset + (long) (now * clockRate);
        }
    }

    /** The network between a borrower and a lender. While it stalls, nothing arrives and nobody is told. */
    final class Route implements FileTransfer {
        final Member borrower;
        final Member lender;
        /** Why it refuses all files, if it does. */
        String refusal;

        private long stalledUntil;
        private Wire wire;

        Route(Member borrower, Member lender) {
            this.borrower = borrower;
            this.lender = lender;
        }

        void stall(long millis) {
            stalledUntil = Math.max(stalledUntil, now + millis);
        }

        /** The borrower notices soon. The lender may never, and may still get what was on its way. */
        void cut() {
            Wire old = wire;
            wire = null;
            if (old != null) {
                old.losesTheRest = random.nextBoolean();
                old.home.tellBorrower(() -> borrower.server.borrowing().disconnected(lender.name, old.outward, "cut"));
            }
        }

        @Override
        public void deliver(List<PoolJob> jobs, Consumer<Result> done) {
            if (refusal != null) {
                new Sender(borrower.server).tellBorrower(() -> done.accept(new Result(Kind.REFUSED, refusal)));
                return;
            }
            List<String> leases = jobs.stream().map(job -> job.lease().id()).toList();
            travel(done, () -> {
                lender.tell(server -> server.lending().stagedIn(borrower.name, leases));
                return () -> true;
            });
        }

        @Override
        public void fetch(PoolJob job, boolean withFiles, BooleanSupplier claim, Consumer<Result> done) {
            travel(done, () -> {
                Optional<PoolJob> guest =
                        lender.server.lending().guest(borrower.name, job.lease().id());
                return () -> {
                    boolean stands = guest.isPresent() && claim.getAsBoolean();
                    if (stands) {
                        outputs.put(
                                guest.get().spec().program().argv().get(0),
                                guest.get().lease().attempt());
                    }
                    return stands;
                };
            });
        }

        private void travel(Consumer<Result> done, Supplier<BooleanSupplier> atLender) {
            Sender home = new Sender(borrower.server);
            after(crossing(), () -> {
                BooleanSupplier atHome = lender.server == null ? () -> false : atLender.get();
                boolean lost = wire == null;
                after(
                        crossing(),
                        () -> home.tellBorrower(() -> done.accept(
                                !lost && atHome.getAsBoolean() ? Result.DONE : new Result(Kind.INTERRUPTED, ""))));
            });
        }

        private void keepUp() {
            if (wire == null && now >= stalledUntil && borrower.server != null && lender.server != null) {
                Wire fresh = new Wire();
                wire = fresh;
                lender.tell(server -> server.lending().connected(borrower.name, "guests", fresh.inward));
            } else if (wire != null && now - wire.lastHeard > LEASE_MILLIS / 4) {
                cut();
            }
            after(500, this::keepUp);
        }

        private long crossing() {
            return Math.max(0, stalledUntil - now) + delay();
        }

        /** One life of the borrower's server. */
        private final class Sender {
            final PoolComponents life;

            Sender(PoolComponents life) {
                this.life = life;
            }

            void tellBorrower(Runnable news) {
                after(0, () -> {
                    if (borrower.server == life) {
                        borrower.tell(unused -> news.run());
                    }
                });
            }
        }

        private final class Wire {
            final Sender home = new Sender(borrower.server);
            final PoolComponents away = lender.server;
            final End outward = new End(true);
            final End inward = new End(false);
            long lastHeard = now;
            boolean losesTheRest;

            private final class End implements Link {
                final boolean toLender;
                long lastArrival;

                End(boolean toLender) {
                    this.toLender = toLender;
                }

                @Override
                public void send(Message message) {
                    lastArrival = Math.max(lastArrival, now + crossing());
                    after(lastArrival - now, () -> {
                        if (toLender && !losesTheRest && lender.server == away) {
                            lender.tell(server -> server.lending().received(borrower.name, inward, message));
                        } else if (!toLender && wire == Wire.this) {
                            lastHeard = now;
                            borrower.tell(server -> server.borrowing().received(lender.name, outward, message));
                        }
                    });
                }

                @Override
                public void close() {
                    if (wire == Wire.this) {
                        cut();
                    }
                }
            }
        }
    }
}
