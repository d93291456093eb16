package dev.dunlin.pool.staging;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.contentOf;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.dunlin.pool.flock.protocol.FileTransfer;
import dev.dunlin.pool.jobs.JobSpec;
import dev.dunlin.pool.jobs.PoolJob;
import dev.dunlin.pool.jobs.Status;
import dev.dunlin.pool.jobs.Submission;
import dev.dunlin.pool.jobs.SubmissionInfo;
import dev.dunlin.pool.jobs.SweepCaps;
import dev.dunlin.pool.machine.UnixAccounts;
import dev.dunlin.pool.store.Home;
import dev.dunlin.pool.submit.SubmitFile;
import dev.dunlin.pool.submit.Submitter;
import dev.dunlin.pool.supervisor.Scratch;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A job's files out and back, and what a pool that misbehaves cannot make of them. */
class StagingTest {
    private static final String NOTHING = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

    @TempDir
    Path directory;

    private Path initial;
    private Home home;
    private Sandbox sandbox;

    @BeforeEach
    void makeDirectories() throws IOException {
        initial = Files.createDirectory(directory.resolve("initial"));
        home = new Home(directory.resolve("home"));
        home.makeAccountDirectory(UnixAccounts.own().name());
        sandbox = new Sandbox(directory.resolve("sandbox"), UnixAccounts.own().name());
        write(initial, "run.sh", "secret-free");
    }

    @Test
    void aJobThatRunsInPlaceAtHomeHasTheSamePathsElsewhere() throws IOException {
        write(initial, "data/a", "a");
        write(initial, "tree/deep/b", "b");
        write(initial, "loose/c", "c");
        write(initial, "results/old", "d");

        Path work = send(job("transfer_input_files = data/a, ./tree, loose/\ntransfer_output_files = results/new"));

        assertThat(namesIn(work)).containsExactlyInAnyOrder("run.sh", "data/a", "tree/deep/b", "loose/c");
        assertThat(work.resolve("results")).isEmptyDirectory();
    }

    @Test
    void onlyWhatTheJobChangedComesBackAndWhatChangedAtHomeMeanwhileIsKept() throws IOException {
        for (String name : List.of("own", "others", "both", "removed", "contested")) {
            write(initial, "state/" + name, "0");
        }
        PoolJob job = job("transfer_input_files = state\ntransfer_output_files = state");
        Path work = send(job);
        write(work, "state/own", "1");
        write(work, "state/both", "1");
        Files.delete(work.resolve("state/removed"));
        Files.delete(work.resolve("state/contested"));
        for (String name : List.of("others", "both", "contested")) {
            write(initial, "state/" + name, "2");
        }

        String note = bringBack(job).note();

        assertThat(contentsIn(initial))
                .isEqualTo(Map.of(
                        "run.sh", "secret-free",
                        "state/own", "1",
                        "state/others", "2",
                        "state/both", "1",
                        "state/contested", "2",
                        ".dunlin-replaced/1.0-1/state/both", "2"));
        assertThat(note).contains("\"state/both\"", ".dunlin-replaced/1.0-1", "\"state/contested\"");
    }

    @Test
    void bringingItBackAgainAfterACrashChangesNothingAndStillReportsTheBackup() throws IOException {
        PoolJob job = job("flock = true");
        write(send(job), "result", "new");
        write(initial, "result", "old");
        bringBack(job);
        Map<String, String> first = contentsIn(initial);

        assertThat(bringBack(job).note()).contains(".dunlin-replaced/1.0-1");
        assertThat(contentsIn(initial)).isEqualTo(first).containsValues("old", "new");
    }

    @Test
    void aStreamIsAddedToASharedFileOnceForEachAttemptHoweverOftenItIsBroughtBack() throws IOException {
        PoolJob first = job("flock = true\noutput = all.log\nqueue");
        PoolJob second = first.with(first.status().with(Status.Run.of(2, Instant.EPOCH, null)));
        send(first);
        write(sandbox.root(), Sandbox.OUTPUT, "line\n");

        for (PoolJob attempt : List.of(first, first, second, second)) {
            bringBack(attempt);
        }

        assertThat(initial.resolve("all.log")).hasContent("line\nline\n");
    }

    @Test
    void keptOutputIsNotWrittenThroughALinkInItsOwnersDirectory() throws IOException {
        Path elsewhere = Files.createDirectory(directory.resolve("elsewhere"));
        Files.createSymbolicLink(
                home.accountDirectory(UnixAccounts.own().name()).resolve("output"), elsewhere);
        PoolJob job = job("flock = true");
        send(job);
        write(sandbox.root(), Sandbox.OUTPUT, "text");

        assertThatThrownBy(() -> bringBack(job)).isInstanceOf(IOException.class);
        assertThat(elsewhere).isEmptyDirectory();
    }

    @Test
    void theSameLineAddedHereAndThereIsReportedAndATouchedCopyReplacesNothing() throws IOException {
        write(initial, "st/done", "");
        write(initial, "st/config", "old");
        PoolJob job = job("transfer_input_files = st");
        Path work = send(job);
        Files.setLastModifiedTime(write(work, "st/done", "ok"), FileTime.fromMillis(1_000));
        Files.setLastModifiedTime(work.resolve("st/config"), FileTime.fromMillis(1_000));
        write(initial, "st/done", "ok");
        write(initial, "st/config", "new");

        assertThat(bringBack(job).note()).contains("st/done").doesNotContain("st/config");
        assertThat(initial.resolve("st/config")).hasContent("new");
    }

    @Test
    void aLenderRefusesAPathThroughALink() {
        assertThatThrownBy(() -> Sandbox.check(
                        List.of(FileEntry.ofLink("work/a/up", "..", ""), file("work/a/up/x", NOTHING)), 1))
                .isInstanceOf(PermanentTransferException.class);
    }

    @Test
    void aStreamsFileThatAnotherJobHasWrittenMeanwhileIsKept() throws IOException {
        PoolJob job = job("flock = true\noutput = out");
        write(send(job), "../stdout", "own");
        write(initial, "out", "another job's");

        bringBack(job);

        assertThat(contentsIn(initial))
                .containsEntry("out", "own")
                .containsEntry(".dunlin-replaced/1.0-1/out", "another job's");
    }

    @Test
    void byHtcondorsRulesAnEarlierRunsFileIsReplacedAndOneFromMeanwhileIsKept() throws IOException {
        write(initial, "result", "old");
        PoolJob job = job("should_transfer_files = YES");
        write(send(job), "result", "new");
        assertThat(bringBack(startedAt(job, Instant.now().plusSeconds(5))).note())
                .isEmpty();

        write(initial, "result", "another job's");

        assertThat(bringBack(startedAt(job, Instant.EPOCH)).note()).contains("\"result\"");
        assertThat(initial.resolve(".dunlin-replaced/1.0-1/result")).hasContent("another job's");
    }

    @Test
    void anUnchangedInputIsOutputIfItIsListedAndBelongsElsewhere() throws IOException {
        write(initial, "data/table", "rows");
        PoolJob job = job(
                "transfer_input_files = data/table\ntransfer_output_files = table\ntransfer_output_remaps = \"table = copy\\;1\"");
        send(job);

        assertThat(bringBack(job)).isEqualTo(FileTransfer.Result.DONE);
        assertThat(initial.resolve("copy;1")).hasContent("rows");
    }

    @Test
    void aLinkStaysOneIfItsTargetComesBackAndIsOtherwiseACopy() throws IOException {
        PoolJob job = job("transfer_output_files = results");
        Path work = send(job);
        write(work, "results/1", "one");
        write(work, "unlisted", "two");
        Files.createSymbolicLink(work.resolve("results/near"), Path.of("1"));
        Files.createSymbolicLink(work.resolve("results/far"), Path.of("../unlisted"));
        Files.createSymbolicLink(work.resolve("results/machine"), Path.of("/usr"));
        Files.createSymbolicLink(work.resolve("results/server"), Path.of("/proc/self/environ"));

        assertThat(bringBack(job).note()).contains("results/machine", "results/server", "unlisted");
        assertThat(Files.readSymbolicLink(initial.resolve("results/near"))).hasToString("1");
        assertThat(contentsIn(initial.resolve("results"))).isEqualTo(Map.of("1", "one", "near", "one", "far", "two"));
    }

    @Test
    void aLinkToAnotherOutputOrByAnAbsolutePathStaysALink() throws IOException {
        Files.createSymbolicLink(
                initial.resolve("data"), write(directory, "shared/set", "rows").getParent());
        PoolJob job = job("transfer_input_files = data\ntransfer_output_files = runs, latest, best");
        Path work = send(job);
        write(work, "runs/2/model", "two");
        Files.createSymbolicLink(work.resolve("latest"), Path.of("runs/2"));
        Files.createSymbolicLink(work.resolve("runs/last"), work.resolve("runs/2"));
        Files.createSymbolicLink(work.resolve("best"), work.resolve("data/set").toRealPath());

        assertThat(bringBack(job)).isEqualTo(FileTransfer.Result.DONE);
        assertThat(Files.readSymbolicLink(initial.resolve("latest"))).hasToString("runs/2");
        assertThat(Files.readSymbolicLink(initial.resolve("runs/last"))).hasToString("2");
        assertThat(Files.readSymbolicLink(initial.resolve("best"))).hasToString("data/set");
    }

    @Test
    void aContainersLinkIsNotFollowedOutOfItsSandbox() throws IOException {
        PoolJob job = job("container_image = debian\ntransfer_output_files = link");
        Files.createSymbolicLink(send(job).resolve("link"), write(directory, "victim", "mine"));

        assertThat(bringBack(job).kind()).isEqualTo(FileTransfer.Kind.INCOMPLETE);
        assertThat(initial.resolve("link")).doesNotExist();
    }

    @Test
    void removingACopyOfWhatALinkLeadsToRemovesOnlyTheLink() throws IOException {
        Path real = write(directory, "shared/set", "precious");
        Files.createSymbolicLink(initial.resolve("data"), real.getParent());
        PoolJob job = job("transfer_input_files = data");
        Scratch.remove(send(job).resolve("data"));

        bringBack(job);

        assertThat(real).hasContent("precious");
        assertThat(initial.resolve("data")).doesNotExist();
    }

    @Test
    void aLinkAtHomeThatTheJobDoesNotListIsNotWrittenThrough() throws IOException {
        PoolJob job = job("flock = true");
        Path victim = write(directory, "victim", "mine");
        Files.createSymbolicLink(initial.resolve("new"), victim);
        write(send(job), "new", "made");

        bringBack(job);

        assertThat(victim).hasContent("mine");
        assertThat(initial.resolve("new")).hasContent("made");
    }

    @Test
    void aNameThatIsNotUtf8IsRefusedAndNotMangled() throws Exception {
        PoolJob job = job("flock = true");
        new ProcessBuilder("sh", "-c", "echo x > \"$(printf 'caf\\351')\"")
                .directory(send(job).toFile())
                .start()
                .waitFor();

        assertThatThrownBy(() -> bringBack(job)).isInstanceOf(PermanentTransferException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"../x", "/etc/x", "work/../../x", "work//x", "work/", "stdout", "brought", "work/a\0"})
    void aLenderRefusesAPathThatEscapes(String name) {
        assertThatThrownBy(() -> Sandbox.check(List.of(file(name, NOTHING)), 1))
                .isInstanceOf(PermanentTransferException.class);
        assertThatThrownBy(() -> Sandbox.check(List.of(file("work/x", name)), 1))
                .isInstanceOf(PermanentTransferException.class);
        assertThatThrownBy(() -> Sandbox.check(List.of(FileEntry.ofLink("work/x", "../" + name, "")), 1))
                .isInstanceOf(PermanentTransferException.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "../x",
                "/etc/x",
                "work/../x",
                "work/.bashrc",
                "work/run.sh",
                "work/results/../../x",
                "work/results/link/x"
            })
    void homeRefusesAPathThatIsNotTheJobsOutput(String name) throws IOException {
        Files.createSymbolicLink(
                Files.createDirectory(initial.resolve("results")).resolve("link"), directory);

        assertThatThrownBy(() -> receiverOf(file(name, ""))).isInstanceOf(PermanentTransferException.class);
        assertThatThrownBy(() -> receiverOf(FileEntry.ofRemoval(name, NOTHING)))
                .isInstanceOf(PermanentTransferException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/etc", "..", "../run.sh", "sub/../..", "./../x", ""})
    void homeRefusesALinkThatLeadsOutOfTheJobsOutput(String link) {
        assertThatThrownBy(() -> receiverOf(FileEntry.ofLink("work/results/x", link, "")))
                .isInstanceOf(PermanentTransferException.class);
    }

    @Test
    void nothingArrivesIfOneFileCannotAndAPrivateFileStaysPrivate() throws IOException {
        PoolJob job = job("flock = true");
        Path work = send(job);
        Files.setPosixFilePermissions(write(initial, "results", "old"), PosixFilePermissions.fromString("rw-------"));
        write(work, "results", "new");
        write(work, "taken", "new");
        Files.createDirectory(initial.resolve("taken"));
        assertThatThrownBy(() -> bringBack(job)).hasMessageContaining("is in the way");
        assertThat(initial.resolve("results")).hasContent("old");

        Files.delete(initial.resolve("taken"));
        bringBack(job);

        assertThat(Files.getPosixFilePermissions(initial.resolve("results")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
        assertThat(namesIn(send(job("transfer_input_files = ./"))))
                .containsExactlyInAnyOrder("run.sh", "results", "taken");
    }

    @Test
    void twoOutputsWithOneLastNameAreRefused() throws IOException {
        PoolJob job = job("should_transfer_files = YES\ntransfer_output_files = a/, b/");
        Path work = send(job);
        write(work, "a/result", "1");
        write(work, "b/result", "2");

        assertThatThrownBy(() -> bringBack(job)).hasMessageContaining("two of its outputs");
    }

    @Test
    void sizesAreLimitedBothWays() throws IOException {
        write(initial, "large", "x".repeat(1_001));
        assertThatThrownBy(() -> send(job("transfer_input_files = large")))
                .hasMessageContaining("its input is more than the limit");

        write(send(job("")), "made", "x".repeat(1_001));

        assertThatThrownBy(() -> bringBack(job(""))).hasMessageContaining("its output is more than the limit");
    }

    @Test
    void aFileTravelsOnceAndOnlyWithItsChecksum() throws IOException {
        StageInCache cache = new StageInCache(directory.resolve("blobs"));
        List<FileEntry> entries = new StageInFiles(job(""), new DigestCache(), 1_000).entries();
        assertThatThrownBy(() -> cache.receive(entries.get(0), new ByteArrayInputStream("SECRET-FREE".getBytes(UTF_8))))
                .hasMessageContaining("checksum");
        assertThat(cache.missingOf(entries, 1_000)).isEqualTo(entries);

        cache.receive(entries.get(0), new ByteArrayInputStream("secret-free".getBytes(UTF_8)));

        assertThat(cache.missingOf(entries, 1_000)).isEmpty();
    }

    @Test
    void underRootAnOwnersFilesAreReadWithTheOwnersRights() throws IOException {
        assumeTrue(UnixAccounts.uid() == 0, "only root can take on another user's rights");
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.setPosixFilePermissions(
                write(initial, "private", "root's"), PosixFilePermissions.fromString("rw-r-----"));
        PoolJob own = job("transfer_input_files = private");
        PoolJob others = new PoolJob(
                own.id(),
                new SubmissionInfo(1, "nobody", "nobody", Instant.EPOCH, List.of(), 0, "", SweepCaps.NONE, false, null),
                own.spec(),
                own.status());

        assertThatThrownBy(() -> send(others))
                .isInstanceOf(PermanentTransferException.class)
                .hasMessageContaining("private");
        assertThat(send(own).resolve("private")).hasContent("root's");
    }

    private PoolJob job(String commands) {
        InputStream text = new ByteArrayInputStream(("executable = run.sh\n" + commands + "\nqueue").getBytes(UTF_8));
        List<JobSpec> jobs = new SubmitFile("-", List.of(), new Submitter(initial, Map.of(), text))
                .read(1)
                .jobs();
        return startedAt(
                Submission.of(0, jobs, List.of(), 0, false)
                        .job(
                                new SubmissionInfo(
                                        1,
                                        "ann",
                                        UnixAccounts.own().name(),
                                        Instant.EPOCH,
                                        List.of(),
                                        0,
                                        "",
                                        SweepCaps.NONE,
                                        false,
                                        null),
                                0),
                Instant.EPOCH);
    }

    private static PoolJob startedAt(PoolJob job, Instant time) {
        return job.with(job.status().with(Status.Run.of(1, time, null)));
    }

    private Path send(PoolJob job) throws IOException {
        StageInFiles inputs = new StageInFiles(job, new DigestCache(), 1_000);
        Sandbox.check(inputs.entries(), 1_000);
        sandbox.fill(inputs.entries(), inputs::open);
        return sandbox.work();
    }

    private FileTransfer.Result bringBack(PoolJob job) throws IOException {
        StageOutManifest outputs =
                StageOutScanner.scan(sandbox, job.spec().transfer(), true).orElseThrow();
        try (StageOutReceiver receiver = new StageOutReceiver(job, home, outputs, 1_000)) {
            for (FileEntry file : outputs.files()) {
                try (InputStream contents = sandbox.open(file, job.spec().transfer())) {
                    receiver.receive(file, contents);
                }
            }
            return receiver.putInPlace();
        }
    }

    private StageOutReceiver receiverOf(FileEntry entry) throws IOException {
        return new StageOutReceiver(
                job("transfer_output_files = results"),
                home,
                new StageOutManifest(true, List.of(entry), List.of(), List.of(), List.of()),
                1);
    }

    private static FileEntry file(String name, String digest) {
        return new FileEntry(name, FileEntry.Kind.FILE, 0, 0, 0, digest, "", false);
    }

    private static Path write(Path parent, String name, String text) throws IOException {
        Files.createDirectories(parent.resolve(name).getParent());
        return Files.writeString(parent.resolve(name), text);
    }

    private static Set<String> namesIn(Path top) throws IOException {
        return contentsIn(top).keySet();
    }

    private static Map<String, String> contentsIn(Path top) throws IOException {
        try (Stream<Path> tree = Files.walk(top)) {
            return tree.filter(Files::isRegularFile)
                    .collect(Collectors.toMap(
                            path -> top.relativize(path).toString(), path -> contentOf(path.toFile())));
        }
    }
}
