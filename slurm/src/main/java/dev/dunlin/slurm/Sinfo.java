package dev.dunlin.slurm;

import dev.dunlin.classad.Matchmaker;
import dev.dunlin.console.snapshot.NodeView;
import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.pool.client.CommandContext;
import java.util.List;

/** {@code sinfo}. */
final class Sinfo {
    private Sinfo() {}

    static int run(List<String> arguments, CommandContext context) {
        Getopt options = new Getopt(
                        "noheader/h format/o= Format/O= partition/p= Node/N long/l summarize/s all/a exact/e clusters|cluster/M=")
                .read(arguments, false)
                .withoutOperands();
        NodeView node = context.machine();
        long cpus = node.capacity().getOrDefault(Resources.CPU, 0L) / 1_000;
        long used = Math.min(cpus, (node.used().getOrDefault(Resources.CPU, 0L) + 999) / 1_000);
        long memory = node.capacity().getOrDefault(Resources.MEMORY, 0L) >> 20;
        long gpus = node.capacity().getOrDefault(Matchmaker.GPU, 0L);
        boolean drained = node.taints().contains("cordoned");
        String state = drained
                ? used > 0 ? "draining drng" : "drained drain"
                : used == 0 ? "idle idle" : used < cpus ? "mixed mix" : "allocated alloc";
        FormatTable<String> table = new FormatTable<String>()
                .add("P partition", "PARTITION", name -> name.equals(Slurm.PARTITION) ? name + "*" : name)
                .add("R partitionname", "PARTITION", name -> name)
                .add("a available", "AVAIL", name -> "up")
                .add("l time", "TIMELIMIT", name -> "infinite")
                .add("D nodes", "NODES", name -> 1)
                .add("T statelong", "STATE", name -> state.replaceFirst(" .*", ""))
                .add("t statecompact", "STATE", name -> state.replaceFirst(".* ", ""))
                .add("N nodelist", "NODELIST", name -> SlurmJob.NODE)
                .add("n nodehost", "HOSTNAMES", name -> SlurmJob.NODE)
                .add("c cpus", "CPUS", name -> cpus)
                .add("m memory", "MEMORY", name -> memory)
                .add("e freemem", "FREE_MEM", name -> memory - (node.used().getOrDefault(Resources.MEMORY, 0L) >> 20))
                .add("G gres", "GRES", name -> gpus == 0 ? "(null)" : "gpu:" + gpus)
                .add("f features", "AVAIL_FEATURES", name -> "(null)")
                .add(
                        "C cpusstate",
                        "CPUS(A/I/O/T)",
                        name -> used + "/" + (drained ? "0/" + (cpus - used) : (cpus - used) + "/0") + "/" + cpus)
                .add("F nodeaiot", "NODES(A/I/O/T)", name -> used > 0 ? "1/0/0/1" : drained ? "0/0/1/1" : "0/1/0/1");
        String usual = options.has("summarize")
                ? "%9P %.5a %.10l %.16F %N"
                : options.has("Node")
                        ? "%" + Math.max(9, SlurmJob.NODE.length()) + "N %.6D %.9P "
                                + (options.has("long") ? "%.11T %.4c %.6m" : "%6t")
                        : options.has("long")
                                ? "%9P %.5a %.10l %.6D %.11T %.4c %.6m %N"
                                : "%9P %.5a %.10l %.6D %.6t %N";
        // Every partition that a script may name leads to the same machine.
        table.print(
                table.formatOf(options, usual),
                options.has("partition") ? options.items("partition") : List.of(Slurm.PARTITION),
                !options.has("noheader"),
                context);
        return 0;
    }
}
