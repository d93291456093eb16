package dev.dunlin.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dunlin.console.host.PeerView;
import dev.dunlin.pool.api.JobView;
import dev.dunlin.pool.api.PoolAccess;
import dev.dunlin.pool.api.PoolClient;
import dev.dunlin.pool.api.ServerAddress;
import dev.dunlin.pool.flock.transport.Flock;
import dev.dunlin.pool.flock.transport.Invitation;
import dev.dunlin.pool.jobs.JobId;
import dev.dunlin.pool.jobs.JobState;
import dev.dunlin.testbed.TcpProxy;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Pools that are separate processes. */
@Tag("slow")
class FlockIT extends OnFlock {

    @Test
    void twoCommandsJoinPoolsAndAJobsOwnerStaysAtHome() throws Exception {
        Peer own = pool("home", "--cpus", "1");
        Peer lab = pool("lab", "--cpus", "1");
        own.awaitUp();
        lab.awaitUp();
        String invitation = lab.run("flock", "invite", "laptop").out();
        assertThat(invitation).hasLineCount(1);
        dunlin("flock", "add", invitation).succeeds();
        Files.writeString(directory.resolve("input"), "in\n");
        Files.writeString(directory.resolve("data"), "data\n");

        submit(
                "cat - data; id -un >&2; env > env; echo $DUNLIN_JOB_ID $DUNLIN_POOL > made; until [ -e $1 ]; do sleep 0.05; done; exit 3",
                AWAY + "arguments = " + scratch
                        + "/go\ninput = input\ntransfer_input_files = data\noutput = out.$(Process)\nlog = log\nduration = 1h\nqueue 3");

        eventually(() -> assertThat(dunlin("logs", "1.0").out()).isEqualTo("in\ndata\n"));
        assertThat(dunlin("why", "1.0").out()).contains("in the pool lab");
        JsonNode why = dunlin("why", "1.1", "-o", "json").json();
        assertThat(why.at("/pools/0/message").asText()).doesNotContain("1.0").isNotEmpty();
        assertThat(Instant.parse(why.at("/pools/0/start").asText()))
                .isAfter(Instant.parse(why.at("/pools/0/answered").asText()).plusSeconds(3_000));
        assertThat(why.at("/when/node").asText()).isEqualTo("lab");
        assertThat(dunlin("flock", "list").out()).containsPattern("lab +lender +connected +1");
        Web web = new Web(
                ServerAddress.of(servers.home()).orElseThrow().url(),
                Files.readString(home.resolve("token")).strip());
        assertThat(web.send("GET", "/flock", "").body()).contains(">lab<", ">connected<");
        assertThat(web.send("GET", "/why?id=1.1", "").body()).contains("Other pools", ">lab<");
        assertThat(web.send("GET", "/job?id=1.0", "").body()).contains("In the pool lab, for ");
        dunlin("remove", "1.0").succeeds();
        assertThat(awaitState("1.0", JobState.REMOVED).pool()).isEqualTo("lab");
        Files.createFile(scratch.resolve("go"));

        Result waited = dunlin("wait", "1");
        assertThat(waited.status()).isEqualTo(1);
        assertThat(waited.err()).contains("exit status 3; it ran in the pool lab");
        assertThat(job("1.2"))
                .extracting(JobView::state, JobView::exitCode, JobView::attempts)
                .containsExactly(JobState.FAILED, 3, 1);
        assertThat(directory.resolve("out.2")).hasContent("in\ndata\n");
        assertThat(directory.resolve("made")).hasContent("1.2 lab");
        assertThat(directory.resolve("env")).content().doesNotContain("hunter2", "DUNLIN_HOME");
        assertThat(dunlin("logs", "1.2").err()).isEqualTo(GUEST + "\n");
        assertThat(Files.readAllLines(directory.resolve("log")))
                .filteredOn(line -> line.startsWith("001"))
                .hasSize(3);

        submit("mkdir results; echo 1 > results/one", AWAY + "should_transfer_files = YES\nqueue");
        assertThat(dunlin("wait", "2").err()).contains("job 2.0 in the pool lab", "left behind \"results/\"");
        submit("kill -SEGV $$", AWAY + "queue");
        assertThat(dunlin("wait", "3").status()).isOne();
        assertThat(dunlin("why", "3.0").out()).contains("signal 11 (SIGSEGV)", "in the pool lab");
        eventually(() -> assertThat(sandboxes()).isEmpty());
    }

    @Test
    void aWrongUsedExpiredOrRevokedCredentialAndAWrongCertificateAreRefused() throws Exception {
        Peer own = pool("home");
        Peer lab = pool("lab");
        own.awaitUp();
        lab.awaitUp();
        Invitation expired = Invitation.parse(lab.client()
                .invite(new Flock.Terms("late", "guests", 1, 1, null))
                .invitation());
        Invitation good = Invitation.parse(lab.client()
                .invite(new Flock.Terms("home", "guests", 600, 1 << 20, null))
                .invitation());
        String other = "0".repeat(64);

        assertThatThrownBy(() -> add(new Invitation(good.address(), "lab", good.fingerprint(), other)))
                .hasMessageContaining("the invitation is wrong");
        assertThatThrownBy(() -> add(new Invitation(good.address(), "lab", other, good.secret())))
                .hasMessageContaining("its certificate is not the one");
        add(good);
        assertThatThrownBy(() -> add(good)).hasMessageContaining("has been used");
        eventually(() ->
                assertThat(lab.client().peers()).extracting(PeerView::state).containsExactly("connected", "expired"));
        assertThatThrownBy(() -> add(expired)).hasMessageContaining("has expired");
        assertThatThrownBy(() -> new PoolClient(
                                ServerAddress.of(lab.servers().home())
                                        .orElseThrow()
                                        .url(),
                                lab.client().issueToken(GUEST).token())
                        .invite(new Flock.Terms("friend", "guests", 600, 1, null)))
                .hasMessageContaining("administrator");

        submit("echo $$ > " + scratch + "/pid; exec sleep 600", AWAY + "queue");
        awaitFile("tmp/pid");
        lab.run("flock", "remove", "home").succeeds();

        eventually(() -> assertThat(processIn("tmp/pid")).isEmpty());
        eventually(() -> assertThat(own.client().peers().get(0).note()).contains("revoked"));
        assertThat(awaitState("1.0", JobState.WAITING).reason()).contains("its lease ran out");
        assertThat(dunlin("why", "1.0").out()).contains("lab: it does not accept this pool's token");
        assertThat(sandboxes()).isEmpty();
    }

    @Test
    void aJobGoesToTheThirdPoolWhileTheSecondHangsAndVictimsFallInOnePoolOnly() throws Exception {
        String policy = Files.writeString(
                        directory.resolve("policy.yaml"), "queues: [{name: guests, guarantee: {cpu: 1}}]")
                .toString();
        Peer own = pool("home", "--cpus", "1");
        Peer second = pool("second", "--cpus", "1", "--policy", policy);
        Peer third = pool("third", "--cpus", "1", "--policy", policy);
        join(own, second, 60);
        join(own, third, 60);
        second.signal("STOP");
        submit("true", "flock = true\nrequirements = Name == \"third\"\nqueue");
        assertThat(awaitState("1.0", JobState.SUCCEEDED).pool()).isEqualTo("third");
        second.signal("CONT");
        for (Peer peer : peers) {
            peer.run("submit", "--", "sleep", "600").succeeds();
        }

        submit("sleep 600", "flock = true\nqueue");

        eventually(() -> assertThat(job("3.0").reason()).startsWith("in the pool"));
        eventually(() -> assertThat(peers.stream()
                        .map(peer -> peer.client().tally(List.of()).states().getOrDefault("waiting", 0)))
                .containsExactlyInAnyOrder(0, 0, 1));
    }

    @Test
    void shortJobsSpreadOverThreePoolsAndACommonFileTravelsOnce() throws Exception {
        int count = Integer.getInteger("dunlin.jobs", 1_000);
        Peer own = pool("home", "--cpus", "1");
        List<Peer> lenders = List.of(pool("second", "--cpus", "4"), pool("third", "--cpus", "4"));
        for (Peer lender : lenders) {
            join(own, lender, 60);
        }
        Files.write(directory.resolve("common"), new byte[1 << 20]);

        submit(
                "sleep 0.02; echo $(($1 * $1)); wc -c < common > made.$1",
                "arguments = $(Process)\ntransfer_input_files = common\noutput = out.$(Process)\nqueue " + count);
        dunlin("wait").succeeds();

        for (int index = 0; index < count; index++) {
            assertThat(directory.resolve("out." + index)).hasContent(Integer.toString(index * index));
            assertThat(directory.resolve("made." + index)).hasContent("1048576");
        }
        List<JobView> jobs = own.client()
                .jobs(PoolAccess.Query.of(List.of(JobId.whole(1)), count))
                .jobs();
        assertThat(jobs).extracting(JobView::attempts).containsOnly(1);
        assertThat(jobs).extracting(JobView::pool).containsOnly(null, "second", "third");
        assertThat(proxies).allMatch(proxy -> proxy.bytesSent() < (2 << 20) + 10_000L * count);
    }

    @Test
    void aRestartOfEitherSideRerunsNothingAndASupervisorEndsAGuestWhoseServerIsDead() throws Exception {
        Peer own = pool("home");
        Peer lab = pool("lab");
        join(own, lab, 60);
        submit(
                "echo $$ >> " + scratch + "/pid; until [ -e " + scratch + "/go ]; do sleep 0.05; done; echo done",
                AWAY + "output = out\nqueue");
        awaitFile("tmp/pid");
        for (Peer peer : peers) {
            peer.kill();
        }
        Files.createFile(scratch.resolve("go"));
        for (Peer peer : peers) {
            peer.start();
        }
        own.awaitUp();
        assertThat(awaitState("1.0", JobState.SUCCEEDED).attempts()).isEqualTo(1);
        assertThat(directory.resolve("out")).hasContent("done");
        assertThat(scratch.resolve("pid")).content().hasLineCount(1);

        join(own, lab, 4);
        submit(
                "trap '' TERM; echo $$ > " + scratch + "/stubborn; while :; do sleep 0.05; done",
                AWAY + "job_max_vacate_time = 1\nqueue");
        awaitFile("tmp/stubborn");
        lab.kill();

        awaitState("2.0", JobState.WAITING);
        assertThat(processIn("tmp/stubborn")).isEmpty();
    }

    /** Each attempt takes a lock that outlives nothing but itself, so a second one at the same time would be seen. */
    @Test
    void underSeededFaultsEveryJobEndsWithExactlyOneResult() throws Exception {
        Peer own = pool("home", "--cpus", "1");
        for (Peer lender : List.of(pool("second", "--cpus", "3"), pool("third", "--cpus", "3"))) {
            join(own, lender, 4);
        }
        int faults = Integer.getInteger("dunlin.faults", 6);
        int count = 8 * faults;
        submit(
                "umask 0; [ -e " + scratch + "/lock.$1 ] || : > " + scratch + "/lock.$1; exec 9< " + scratch
                        + "/lock.$1; flock -n 9 || echo $1 >> " + scratch
                        + "/overlaps; sleep $((1 + $1 % 3)); echo $1 $DUNLIN_ATTEMPT",
                "flock = true\narguments = $(Process)\noutput = out.$(Process)\nlog = log\nqueue " + count);
        eventually(() -> assertThat(
                        own.client().jobs(PoolAccess.Query.of(List.of(), count)).jobs())
                .anyMatch(job ->
                        "in the pool second".equals(job.reason()) && job.id().index() % 3 > 0));
        proxies.get(0).stall(Duration.ofMinutes(1));
        eventually(() -> assertThat(directory.resolve("log")).content().contains("\n004 "));
        proxies.get(0).stall(Duration.ZERO);
        Random random = new Random(Long.getLong("dunlin.seed", 1));
        for (int fault = 0; fault < faults; fault++) {
            Peer victim = peers.get(random.nextInt(peers.size()));
            TcpProxy proxy = proxies.get(random.nextInt(proxies.size()));
            proxy.delayBy(Duration.ofMillis(random.nextInt(40)));
            switch (fault % 3) {
                case 0 -> proxy.stall(Duration.ofMillis(2_000 + random.nextInt(6_000)));
                case 1 -> {
                    victim.kill();
                    victim.start();
                    victim.awaitUp();
                }
                default -> proxy.cut();
            }
            Thread.sleep(random.nextInt(1_500));
        }
        dunlin("wait").succeeds();

        assertThat(scratch.resolve("overlaps")).doesNotExist();
        List<JobView> jobs = own.client()
                .jobs(PoolAccess.Query.of(List.of(JobId.whole(1)), count))
                .jobs();
        assertThat(jobs)
                .hasSize(count)
                .allSatisfy(
                        job -> assertThat(directory.resolve("out." + job.id().index()))
                                .hasContent(job.id().index() + " " + job.attempts()));
        assertThat(Files.readAllLines(directory.resolve("log")))
                .filteredOn(line -> line.startsWith("005"))
                .hasSize(count);
        System.out.println(
                jobs.stream().filter(job -> job.attempts() > 1).count() + " of " + count + " jobs ran again");
        eventually(() -> assertThat(sandboxes()).isEmpty());
    }

    private void add(Invitation invitation) {
        servers.require().join(new Flock.Joining(invitation.line(), null, 3, 1 << 20));
    }

    private Optional<ProcessHandle> processIn(String file) throws IOException {
        return ProcessHandle.of(
                Long.parseLong(Files.readString(directory.resolve(file)).strip()));
    }
}
