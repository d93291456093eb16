package dev.dunlin.htcondor;

import dev.dunlin.classad.ClassAd;
import dev.dunlin.classad.Expression;
import dev.dunlin.classad.Matchmaker;
import dev.dunlin.classad.Value;
import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.pool.client.CommandContext;
import dev.dunlin.pool.jobs.JobExpression;
import dev.dunlin.pool.submit.Printf;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** {@code condor_status}. The machine is one slot, which has what its jobs have left. */
final class CondorStatus {
    private CondorStatus() {}

    static int run(Flags flags, CommandContext context) {
        AdOutput output = new AdOutput();
        List<JobExpression> constraints = new ArrayList<>();
        boolean totalOnly = false;
        while (flags.hasMore()) {
            if (flags.takes("constraint", 3)) {
                constraints.add(JobExpression.parse(flags.value("-constraint")));
            } else if (flags.takes("available", 2)) {
                constraints.add(JobExpression.parse("Cpus > 0 && State != \"Drained\""));
            } else if (flags.takes("claimed", 2) || flags.takes("run")) {
                constraints.add(JobExpression.parse("State == \"Claimed\""));
            } else if (flags.takes("total", 1)) {
                totalOnly = true;
            } else if (!flags.takes("startd")
                    && !flags.takes("compact", 3)
                    && flags.takesWithLetters("w|wide").isEmpty()
                    && !output.take(flags)) {
                constraints.add(JobExpression.parse("stringListMember(" + new Value.Text(flags.operand()).source()
                        + ", strcat(Name, \",\", Machine))"));
            }
        }
        ClassAd slot = slotOf(context.machine());
        List<ClassAd> slots =
                constraints.stream().allMatch(test -> test.valueFor(slot).isTrue()) ? List.of(slot) : List.of();
        PrintStream out = context.out();
        if (output.isAskedFor()) {
            output.print(slots, out);
        } else if (!slots.isEmpty()) {
            Function<String, String> of = name -> slot.value(name).plain();
            String row = "%-24s %-10s %-6s %-9s %-8s %6s %6s %11s%n";
            if (!totalOnly) {
                out.printf(
                        Locale.ROOT,
                        row + "%n",
                        "Name",
                        "OpSys",
                        "Arch",
                        "State",
                        "Activity",
                        "LoadAv",
                        "Mem",
                        "ActvtyTime");
                out.printf(
                        Locale.ROOT,
                        row + "%n",
                        of.apply("Name"),
                        of.apply("OpSys"),
                        of.apply("Arch"),
                        of.apply("State"),
                        of.apply("Activity"),
                        Printf.ofReal("%.3f", slot.value("LoadAvg").toDouble()),
                        of.apply("Memory"),
                        "[Unknown]");
            }
            out.printf(Locale.ROOT, "%14s Total Claimed Unclaimed Drain%n%n%14s %5d", "", "Total", 1);
            Stream.of("Claimed", "Unclaimed", "Drained")
                    .forEach(state -> out.printf(Locale.ROOT, " %7d", state.equals(of.apply("State")) ? 1 : 0));
            out.println();
        }
        return 0;
    }

    private static ClassAd slotOf(NodeView node) {
        ClassAd slot = new ClassAd();
        node.attributes().forEach((name, source) -> slot.put(name, Expression.parse(source)));
        ToLongFunction<String> free = resource -> Math.max(
                0, node.capacity().getOrDefault(resource, 0L) - node.used().getOrDefault(resource, 0L));
        return slot.put("Name", "slot1@" + node.name())
                .put("PartitionableSlot", true)
                .put(
                        "State",
                        node.taints().contains("cordoned") ? "Drained" : node.running() > 0 ? "Claimed" : "Unclaimed")
                .put("Activity", node.running() > 0 ? "Busy" : "Idle")
                .put("LoadAvg", ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage())
                .put("Cpus", free.applyAsLong(Resources.CPU) / 1_000)
                .put("Memory", free.applyAsLong(Resources.MEMORY) >> 20)
                .put("GPUs", free.applyAsLong(Matchmaker.GPU));
    }
}
