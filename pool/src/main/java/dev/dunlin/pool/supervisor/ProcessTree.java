package dev.dunlin.pool.supervisor;

import dev.dunlin.runtime.backend.BackendCommand;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/** The processes of one task, and what they have used. */
final class ProcessTree {
    /** Python, for one, drops its handlers well before it has exited. */
    private static final long CATCH_MEMORY_MILLIS = 10_000;

    private final String marker;
    private final Map<Integer, Long> startTicks = new HashMap<>();
    private int first;
    private int session = -1;
    private long catchSeenMillis;
    private List<ProcessStat> members = List.of();

    long peakBytes;
    long userMillis;
    long systemMillis;

    /** Whether there have been several at once. */
    boolean hadSeveral;

    ProcessTree(String marker) {
        this.marker = marker;
    }

    /** @param ours whether it is still our child, so that its number cannot have been given to another session */
    void ledBy(ProcessIdentity leader, boolean ours) {
        startTicks.put(leader.pid(), leader.startTicks());
        first = leader.pid();
        session = ours ? leader.pid() : -1;
    }

    /**
     * Finds them again: by session, from the last look, by parent, or by the variable that they inherit.
     *
     * @param mayBeMarked those whose environment is worth reading
     * @param ownerless those that belong to no other task
     */
    List<ProcessStat> find(
            List<ProcessStat> all, Predicate<ProcessStat> mayBeMarked, Predicate<ProcessStat> ownerless) {
        Map<Integer, List<ProcessStat>> children = new HashMap<>();
        List<ProcessStat> found = new ArrayList<>();
        for (ProcessStat process : all) {
            boolean known = startTicks.getOrDefault(process.pid(), -1L) == process.startTicks();
            // A server is one of them until it has left their session.
            if (process.ended() || (known && process.session() != session && process.isDaemon())) {
                continue;
            }
            if (process.session() == session
                    || known
                    || ownerless.test(process)
                    || (mayBeMarked.test(process) && process.hasVariable(marker) && !process.isDaemon())) {
                found.add(process);
            } else {
                children.computeIfAbsent(process.parent(), unused -> new ArrayList<>())
                        .add(process);
            }
        }
        startTicks.clear();
        for (int index = 0; index < found.size(); index++) {
            ProcessStat member = found.get(index);
            startTicks.put(member.pid(), member.startTicks());
            Objects.requireNonNullElse(children.remove(member.pid()), List.<ProcessStat>of()).stream()
                    .filter(child -> !child.isDaemon())
                    .forEach(found::add);
        }
        members = found;
        catchSeenMillis =
                found.stream().anyMatch(ProcessStat::catchesTermination) ? System.currentTimeMillis() : catchSeenMillis;
        hadSeveral |= found.size() > 1;
        userMillis = Math.max(userMillis, ProcessStat.MILLIS_PER_TICK * sum(ProcessStat::userTicks));
        systemMillis = Math.max(systemMillis, ProcessStat.MILLIS_PER_TICK * sum(ProcessStat::systemTicks));
        return found;
    }

    /** Whether one of them has lately been seen ready to catch SIGTERM. */
    boolean catchesTermination() {
        return System.currentTimeMillis() - catchSeenMillis < CATCH_MEMORY_MILLIS;
    }

    /** Notes the peak, and returns whether they hold more than a limit. The costly measure is taken only where it matters. */
    boolean measure(long limitBytes) {
        long resident = Posix.pageBytes() * sum(ProcessStat::residentPages);
        if (resident > peakBytes) {
            peakBytes =
                    Math.max(peakBytes, members.size() == 1 ? resident : sum(member -> member.proportionalBytes(true)));
        }
        return limitBytes > 0 && resident > limitBytes && sum(member -> member.proportionalBytes(false)) > limitBytes;
    }

    /** The group gets it in one call, which also reaches what has been forked since the last look. */
    void signal(int signal) {
        if (session > 0 && members.stream().anyMatch(member -> member.group() == session)) {
            Posix.signal(-session, signal);
        }
        members.stream()
                .filter(member -> member.group() != session)
                .forEach(member -> Posix.signal(member.pid(), signal));
    }

    /** Returns whether any has got it. */
    boolean signal(int signal, BackendCommand.Recipients recipients) {
        List<ProcessStat> chosen = members.stream()
                .filter(member -> switch (recipients) {
                    case ALL -> true;
                    case FIRST -> member.pid() == first;
                    case STEPS -> member.hasVariable(BackendCommand.Recipients.STEP + "=1");
                })
                .toList();
        chosen.forEach(member -> Posix.signal(member.pid(), signal));
        return !chosen.isEmpty();
    }

    private long sum(ToLongFunction<ProcessStat> amount) {
        return members.stream().mapToLong(amount).sum();
    }
}
