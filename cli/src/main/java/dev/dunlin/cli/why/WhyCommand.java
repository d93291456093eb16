package dev.dunlin.cli.why;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.dunlin.cli.kubernetes.ClusterOptions;
import dev.dunlin.cli.terminal.ExitStatus;
import dev.dunlin.cli.terminal.OutputOption;
import dev.dunlin.cli.terminal.Terminal;
import dev.dunlin.console.host.TaskRow;
import dev.dunlin.console.why.Why;
import dev.dunlin.engine.Engine;
import dev.dunlin.kubernetes.client.ApiServer;
import dev.dunlin.kubernetes.objects.Pod;
import dev.dunlin.kubernetes.translation.PodBehaviour;
import dev.dunlin.pool.Servers;
import dev.dunlin.pool.api.PoolClient;
import dev.dunlin.runtime.input.Field;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.slurm.Slurm;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code dunlin why}. */
@Command(
        name = "why",
        description =
                "Says why a job or a pod waits, what would start it, and when it will start; or how a job ended. Changes nothing.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dunlin why 12.0",
            "  dunlin why default/web-0 -f examples/cluster.yaml -f web.yaml",
            "  dunlin why ml/train-0 --kubeconfig ~/.kube/config",
            "  kubectl dunlin why train-0 -n ml"
        })
public final class WhyCommand implements Callable<Integer> {
    /** The time allowed for the estimate, and again for the remedies, when no server does the work. */
    public static final Duration TIME_LIMIT = Duration.ofSeconds(10);

    private final Terminal terminal;

    @Parameters(
            index = "0",
            paramLabel = "ID",
            description =
                    "A job such as 12.0, a workflow's node such as 12:align, a pod such as default/web-0, or a YARN application.")
    private String id = "";

    @Option(
            names = {"-f", "--filename"},
            paramLabel = "FILE",
            description = "Manifests: a file, a directory, or - for standard input. May be repeated.")
    private List<String> files = new ArrayList<>();

    @Option(
            names = {"-n", "--namespace"},
            paramLabel = "NAME",
            description = "Of a pod whose ID has none.")
    private @Nullable String namespace;

    @Mixin
    private ClusterOptions source = new ClusterOptions();

    @Mixin
    private OutputOption output = new OutputOption();

    public WhyCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        WhyOutput.print(answer(), output, terminal);
        return ExitStatus.DONE;
    }

    private Why answer() {
        Servers servers = terminal.servers();
        if (!files.isEmpty()
                || source.namesACluster()
                || source.namesAPolicy()
                || (ClusterOptions.IS_PLUGIN && !servers.isNamed())) {
            return ofCluster();
        }
        if (namespace == null && id.matches("[\\d.]+|\\d+:.+|(application|appattempt|container)_.*")) {
            return servers.why(id);
        }
        if (namespace == null && id.matches("\\d+_\\d+")) {
            return servers.why(Slurm.taskOf(id, servers.serverOrRecords()).toString());
        }
        if (servers.isNamed()
                && terminal.environment().getOrDefault("DUNLIN_TOKEN", "").isEmpty()) {
            return asKubernetesUser();
        }
        String pod = id.contains("/") ? id : requireNonNullElse(namespace, "default") + "/" + id;
        return servers.findScheduler().map(scheduler -> scheduler.why(pod)).orElseGet(this::ofCluster);
    }

    private Why asKubernetesUser() {
        String token = ApiServer.ownToken();
        if (token.isEmpty()) {
            throw new InputException(
                    "your kubeconfig has no token to show the scheduler; put one in DUNLIN_TOKEN, such as from 'kubectl create token NAME'");
        }
        String name = id.replaceFirst("^pods?/", "");
        return new PoolClient(requireNonNull(terminal.environment().get("DUNLIN_SERVER")), token)
                .why(
                        name.contains("/")
                                ? name
                                : requireNonNullElseGet(namespace, source::defaultNamespace) + "/" + name);
    }

    private Why ofCluster() {
        ClusterOptions.LoadedCluster loaded = source.read(files, terminal);
        Map<String, Pod> pods = loaded.manifests().cluster().pods();
        boolean isLive = source.readsACluster(files);
        PodNames names = new PodNames(
                pods,
                loaded.manifests().owners(),
                () -> requireNonNullElseGet(namespace, () -> isLive ? source.defaultNamespace() : "default"));
        List<String> members = names.ofWorkload(id);
        Why why = members.isEmpty()
                ? ofPod(names, loaded.engine())
                : WorkloadWhy.of(id, members, loaded.engine(), Instant.now());
        if (isLive && why.state().equals(TaskRow.WAITING)) {
            Pod pod = requireNonNull(pods.get(why.task()));
            terminal.note("this is what Dunlin would do under "
                    + (source.namesAPolicy()
                            ? "that policy"
                            : "its default policy (give --policy, or set DUNLIN_SERVER to ask a running one)")
                    + "; the pod names the scheduler " + pod.spec().schedulerName());
            if (why.reason().equals("Fits")) {
                terminal.note("it has room, so if it stays unbound, check that a scheduler called "
                        + pod.spec().schedulerName() + " is running");
            }
        }
        return why;
    }

    private Why ofPod(PodNames names, Engine engine) {
        String full = names.resolve(id);
        return Why.of(engine, List.of(), full, Instant.now(), PodBehaviour.VOCABULARY, TIME_LIMIT)
                .orElseThrow(() -> new InputException("there is no pod " + Field.quote(full) + " that waits or runs"
                        + names.nearest(id)
                                .map(near -> "; did you mean " + near + "?")
                                .orElse("")));
    }
}
