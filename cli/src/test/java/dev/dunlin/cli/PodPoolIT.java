package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.contentOf;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.testbed.ControlPlane;
import dev.dunlin.testbed.Kube;
import dev.dunlin.testbed.TcpProxy;
import java.nio.file.Files;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A pool whose tasks are pods, on a real API server with a stand-in for the kubelet. */
@Tag("slow")
class PodPoolIT extends OnFlock {
    private Kube kube;
    private String kubeconfig;
    private StandInKubelet kubelet;

    @BeforeEach
    void startTheCluster() throws Exception {
        assumeTrue(ControlPlane.isExpected());
        kube = ControlPlane.shared().admin();
        kubeconfig = ControlPlane.shared().adminConfig().toString();
        kube.delete(Kube.PODS);
        kube.delete(Kube.NODES);
        kubelet = new StandInKubelet(kube, directory);
    }

    @Override
    @AfterEach
    void stopTheFlock() throws Exception {
        super.stopTheFlock();
        if (kubelet != null) {
            kubelet.close();
            kube.delete(Kube.NODES);
        }
    }

    @Test
    void aWorkstationOverflowsToPodsWhichAreAdoptedAfterARestartAndLeaveNothingBehind() throws Exception {
        Peer own = pool("home", "--cpus", "1", "--attr", "HasContainer=false");
        Peer cluster = pool(
                "cluster",
                "--kubeconfig",
                kubeconfig,
                "--namespace",
                "default",
                "--volume-claim",
                "files",
                "--volume-path",
                scratch.toString());
        join(own, cluster, 60);
        Files.writeString(directory.resolve("data"), "data\n");

        submit(
                "until [ -e " + scratch
                        + "/go ]; do sleep 0.05; done; cat data; echo \"$2\" >&2; echo $DUNLIN_POOL > made.$1; exit $1",
                "container_image = docker://debian:13\narguments = $(Process) $(DOLLAR)(HOME)\ntransfer_input_files = data\nrequest_memory = 64\noutput = out.$(Process)\nerror = err.$(Process)\nqueue 3");
        eventually(() -> assertThat(kubelet.seen).hasSize(3));
        dunlin("submit", "--flock", "--cpus", "2", "--", "true").succeeds();
        assertThat(dunlin("why", "2.0").out())
                .contains("cluster: this pool runs only jobs that have a container_image");
        cluster.kill();
        Files.createFile(scratch.resolve("go"));
        cluster.start();

        assertThat(awaitState("1.2", JobState.FAILED))
                .extracting(JobView::exitCode, JobView::attempts, JobView::pool)
                .containsExactly(2, 1, "cluster");
        assertThat(Stream.of("out.2", "err.2", "made.2")
                        .map(name -> contentOf(directory.resolve(name).toFile())))
                .containsExactly("data\n", "$(HOME)\n", "cluster\n");
        assertThat(kubelet.seen).hasSize(3).allSatisfy((name, pod) -> {
            assertThat(pod.at("/spec/containers/0/image").asText()).isEqualTo("debian:13");
            assertThat(pod.at("/spec/containers/0/resources/limits/memory").asText())
                    .isIn("64Mi", "67108864");
            assertThat(scratch.resolve(
                            pod.at("/spec/containers/0/volumeMounts/0/subPath").asText()))
                    .hasToString(pod.at("/spec/containers/0/volumeMounts/0/mountPath")
                            .asText());
        });
        eventually(() -> assertThat(kube.items(Kube.PODS)).isEmpty());
        eventually(() -> assertThat(sandboxes()).isEmpty());
    }

    @Test
    void itsOwnJobsBringLogsBackWithoutAVolumeAndAGuestsPodEndsWithItsLease() throws Exception {
        Peer cluster = pool("home", "--kubeconfig", kubeconfig, "--namespace", "default");
        Peer laptop = pool("laptop", "--attr", "HasContainer=false");
        TcpProxy proxy = join(laptop, cluster, 3);
        Files.writeString(
                directory.resolve("pod.sub"),
                "container_image = $(image)\nshell = echo hello; exec sleep $(time)\ntransfer_output_files = \"\"\nlog = log\nqueue\n");

        dunlin("submit", "pod.sub", "image=debian", "time=0").succeeds();
        dunlin("submit", "pod.sub", "image=missing", "time=0").succeeds();
        submit("true", "container_image = debian\nqueue");

        awaitState("1.0", JobState.SUCCEEDED);
        assertThat(dunlin("logs", "1.0").out()).isEqualTo("hello\n");
        assertThat(awaitState("2.0", JobState.FAILED).reason()).contains("ImagePullBackOff");
        assertThat(dunlin("why", "3.0").out()).contains("no shared volume");
        assertThat(directory.resolve("log")).content().contains("005 (001.000.000)");
        eventually(() -> assertThat(kube.items(Kube.PODS)).isEmpty());

        laptop.run("submit", "pod.sub", "image=debian", "time=600").succeeds();
        eventually(() -> assertThat(kube.items(Kube.PODS))
                .as("%s", laptop.client().why("1.0"))
                .hasSize(1));
        proxy.stall(Duration.ofMinutes(5));
        eventually(() -> assertThat(kube.items(Kube.PODS)).isEmpty());
    }
}
