package dev.dunlin.cli;

import dev.dunlin.engine.Event.TaskRunning;
import dev.dunlin.engine.policy.Policy;
import dev.dunlin.kubernetes.live.StoredObjects;
import dev.dunlin.kubernetes.manifests.Manifests;
import dev.dunlin.kubernetes.objects.Cluster;
import dev.dunlin.kubernetes.plan.Plan;
import dev.dunlin.kubernetes.plan.PolicyWarnings;
import dev.dunlin.kubernetes.translation.Translation;
import dev.dunlin.runtime.input.InputException;
import dev.dunlin.runtime.policy.PolicyFile;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code dunlin plan}. */
@Command(
        name = "plan",
        description =
                "Shows where the unbound pods in Kubernetes manifests would run, which pods would be evicted for them, and why the rest would wait. Changes nothing.",
        footerHeading = "%nExamples:%n",
        footer = {
            "  dunlin plan examples/cluster.yaml examples/shop.yaml",
            "  kubectl get nodes,pods -A -o json | dunlin plan - new-job.yaml",
            "  dunlin plan --kubeconfig ~/.kube/config new-job.yaml",
            "  dunlin plan manifests/ --policy examples/policies/capacity.yaml -o json"
        })
final class PlanCommand implements Callable<Integer> {
    private final Terminal terminal;

    @Parameters(
            arity = "0..*",
            paramLabel = "FILE",
            description = "A JSON or YAML file, a directory of them, or - for standard input.")
    private List<String> inputs = new ArrayList<>();

    @Option(
            names = "--kubeconfig",
            paramLabel = "FILE",
            description = "Start from this cluster as it is now, which is only read.")
    private @Nullable Path kubeconfig;

    @Option(names = "--policy", paramLabel = "FILE", description = "The policy file.")
    private @Nullable Path policyFile;

    @Option(
            names = "--candidates",
            description = "Place nothing; list, as JSON, the nodes on which each pod taken alone could start now.")
    private boolean candidates;

    @Mixin
    private OutputOption output = new OutputOption();

    PlanCommand(Terminal terminal) {
        this.terminal = terminal;
    }

    @Override
    public Integer call() {
        Policy policy = policyFile == null ? Policy.DEFAULT : PolicyFile.read(policyFile);
        if (inputs.isEmpty() && kubeconfig == null) {
            throw new InputException("give a FILE of manifests, or --kubeconfig; see 'dunlin plan --help'");
        }
        Cluster present = kubeconfig == null
                ? new Cluster(false)
                : StoredObjects.snapshot(kubeconfig, warning -> terminal.note("warning: " + warning));
        Manifests manifests = new Manifests(inputs, terminal.in(), present);
        Translation cluster = new Translation(manifests.cluster());
        Stream.of(
                        manifests.warnings(),
                        cluster.warnings(),
                        PolicyWarnings.of(policy, cluster.nodes()),
                        PolicyWarnings.ofQueues(
                                policy,
                                Stream.concat(
                                                cluster.waiting().stream(),
                                                cluster.running().stream().map(TaskRunning::task))
                                        .toList()))
                .flatMap(List::stream)
                .forEach(warning -> terminal.note("warning: " + warning));
        if (candidates) {
            PlanJson.printCandidates(Plan.candidates(cluster, policy), terminal.out());
        } else if (output.isJson()) {
            PlanJson.print(Plan.of(cluster, policy, Instant.now()), terminal.out());
        } else {
            new PlanSummary(Plan.of(cluster, policy, Instant.now()), terminal.out()).print(manifests.skipped());
        }
        return Dunlin.DONE;
    }
}
