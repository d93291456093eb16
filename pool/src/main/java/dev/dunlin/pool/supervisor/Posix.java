package dev.dunlin.pool.supervisor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import dev.dunlin.pool.jobs.PoolException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The C library's calls that Java has none for. The numbers are those of 64-bit Linux on x86 and Arm. */
final class Posix {
    static final int SIGHUP = 1;
    static final int SIGKILL = 9;
    static final int SIGTERM = 15;
    static final int SIGCONT = 18;
    static final int READ = 0;
    static final int READ_AND_WRITE = 2;
    static final int APPEND = 0x1 | 0x40 | 0x400;
    static final int TRUNCATE = 0x200;
    static final int PRIVATE = 0600;
    /** The mode of a new file, before the umask is applied. */
    static final int ORDINARY = 0666;

    static final int ENOENT = 2;
    static final int ENOEXEC = 8;

    private static final int EINTR = 4;
    private static final int ENOSPC = 28;
    private static final int EDQUOT = 122;
    private static final int NONBLOCK = 0x800;
    private static final int NO_TERMINAL_CLOSE_ON_EXEC = 0x100 | 0x80000;
    private static final int F_SETFL = 4;
    private static final int WNOHANG = 1;
    private static final long POLLIN = 0x1;
    private static final long POLLHUP = 0x10;
    private static final int P_PID = 1;
    private static final int EXITED_AND_LEFT = 0x4 | 0x1000000;
    private static final long UNLIMITED = -1;
    private static final int CLOCK_BOOTTIME = 7;
    private static final long SYS_SETGROUPS = Platform.isIntel() ? 116 : 159;
    private static final int PUNCH_HOLE_KEEP_SIZE = 3;
    private static final int PR_SET_CHILD_SUBREAPER = 36;
    private static final short DEFAULT_SIGNALS_NEW_SESSION = 0x04 | 0x08 | 0x80;
    /** More than any of the opaque structures needs. */
    private static final int STRUCTURE_BYTES = 512;

    private static final int USAGE_LONGS = 18;
    private static final int CORE_MASK_LONGS = 128;

    /** A call has failed with this {@code errno}. */
    static final class Failure extends IOException {
        private static final long serialVersionUID = 1;

        final int number;

        Failure(String subject, int number) {
            super(subject + ": " + C.strerror(number));
            this.number = number;
        }
    }

    /** @param largestBytes the peak of the largest process, but never below this process's own at the time of the spawn */
    record Exit(
            @Nullable Integer code, @Nullable Integer signal, long userMillis, long systemMillis, long largestBytes) {}

    private static final class C {
        static {
            // Otherwise JNA runs ldconfig to build a search path, which the C library does not need.
            System.getProperties().putIfAbsent("jna.platform.library.path", "");
            System.getProperties()
                    .putIfAbsent(
                            "jna.tmpdir", ExecutableDirectory.forLibraries().toString());
            Native.register(C.class, NativeLibrary.getProcess());
        }

        static native int posix_spawn(int[] pid, byte[] path, long actions, long attributes, long argv, long envp);

        static native int posix_spawn_file_actions_init(long actions);

        static native int posix_spawn_file_actions_destroy(long actions);

        static native int posix_spawn_file_actions_adddup2(long actions, int from, int to);

        static native int posix_spawn_file_actions_addchdir_np(long actions, byte[] path);

        static native int posix_spawn_file_actions_addclosefrom_np(long actions, int lowest);

        static native int posix_spawnattr_init(long attributes);

        static native int posix_spawnattr_setflags(long attributes, short flags);

        static native int posix_spawnattr_setsigdefault(long attributes, long[] signals);

        static native int wait4(int pid, int[] status, int options, long[] usage);

        static native int waitid(int kind, int pid, long[] information, int options);

        static native int posix_spawn_file_actions_addopen(
                long actions, int descriptor, byte[] path, int flags, int mode);

        static native int sched_getaffinity(int thread, long bytes, long[] cpus);

        static native int sched_setaffinity(int thread, long bytes, long[] cpus);

        static native int setpriority(int kind, int thread, int niceness);

        static native int getrlimit(int resource, long[] limits);

        static native int setrlimit(int resource, long[] limits);

        static native int poll(long[] descriptors, long count, int millis);

        static native int getrusage(int who, long[] usage);

        static native int kill(int pid, int signal);

        static native int open(byte[] path, int flags, int mode);

        static native int fcntl(int descriptor, int command, long argument);

        static native long write(int descriptor, byte[] bytes, long count);

        static native int fallocate(int descriptor, int mode, long offset, long length);

        static native int mkfifo(byte[] path, int mode);

        static native int mkdir(byte[] path, int mode);

        static native int close(int descriptor);

        static native int prctl(int option, long first, long second, long third, long fourth);

        static native int setsid();

        static native int umask(int mask);

        static native int initgroups(byte[] user, int group);

        static native int setgid(int group);

        static native int setuid(int user);

        static native int getpagesize();

        static native int clock_gettime(int clock, long[] time);

        static native int setfsuid(int user);

        static native int setfsgid(int group);

        static native long syscall(long number, long count, int[] list);

        static native String strerror(int number);

        private C() {}
    }

    private Posix() {}

    /** Must come before any other call, so that what is missing is said in plain words. */
    static void require() {
        try {
            C.getpagesize();
        } catch (LinkageError missing) {
            throw PoolException.failed(
                    "running jobs needs 64-bit Linux with glibc 2.34 or later: " + missing.getMessage());
        }
    }

    /** Makes processes that lose their parent children of this one. */
    static void adoptOrphans() {
        require();
        C.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    }

    /** Lets a thread use every core of its cgroup and, if it has the right, takes its niceness away. */
    static void unrestrict(int thread, boolean niced) {
        long[] everyCore = new long[CORE_MASK_LONGS];
        Arrays.fill(everyCore, -1);
        C.sched_setaffinity(thread, (long) Long.BYTES * everyCore.length, everyCore);
        if (niced) {
            C.setpriority(0, thread, 0);
        }
    }

    /** Raises a resource limit to at least this much, or as far as it may. {@link Long#MAX_VALUE} is no limit. */
    static void raiseLimit(int resource, long wanted) {
        long least = wanted == Long.MAX_VALUE ? UNLIMITED : wanted;
        long[] limits = new long[2];
        C.getrlimit(resource, limits);
        long soft = Long.compareUnsigned(limits[0], least) < 0 ? least : limits[0];
        if (Long.compareUnsigned(soft, limits[1]) <= 0) {
            C.setrlimit(resource, new long[] {soft, limits[1]});
        } else if (C.setrlimit(resource, new long[] {soft, soft}) != 0) {
            C.setrlimit(resource, new long[] {limits[1], limits[1]});
        }
    }

    /** Leaves the child to be collected, so that {@code /proc} still shows it. */
    static void awaitEnd(int pid) {
        long[] information = new long[16];
        int failed;
        do {
            failed = C.waitid(P_PID, pid, information, EXITED_AND_LEFT);
        } while (failed < 0 && Native.getLastError() == EINTR);
    }

    /** Leaves the terminal and the process group, so that their signals pass this process by. */
    static void detach() {
        require();
        C.setsid();
    }

    static long millisSinceBoot() {
        long[] time = new long[2];
        C.clock_gettime(CLOCK_BOOTTIME, time);
        return 1_000 * time[0] + time[1] / 1_000_000;
    }

    /** Uses files as another account on this thread alone, which is why the C library's own setgroups is passed by. */
    static void useFilesAs(int uid, int gid, int[] groups) throws IOException {
        long failed = C.syscall(SYS_SETGROUPS, groups.length, groups);
        C.setfsgid(gid);
        C.setfsuid(uid);
        // These two report a failure only by what a later call returns.
        if (failed != 0 || C.setfsgid(-1) != gid || C.setfsuid(-1) != uid) {
            throw new IOException("cannot take on the rights of user " + uid);
        }
    }

    /** Changes to another account for good, and for every thread. */
    static void become(String user, int uid, int gid) throws Failure {
        if (C.initgroups(text(user), gid) != 0 || C.setgid(gid) != 0 || C.setuid(uid) != 0) {
            throw new Failure("cannot become " + user, Native.getLastError());
        }
    }

    /** It fails where it would wait, as for a named pipe without a reader. */
    static int open(String path, int flags, int mode) throws Failure {
        int descriptor = C.open(text(path), flags | NONBLOCK | NO_TERMINAL_CLOSE_ON_EXEC, mode);
        if (descriptor < 0) {
            throw new Failure(path, Native.getLastError());
        }
        C.fcntl(descriptor, F_SETFL, flags);
        return descriptor;
    }

    /** Makes it if it is missing. Java's own call would go by the absolute path, which may be closed to this account. */
    static void makePrivateDirectory(Path directory) {
        C.mkdir(text(directory.toString()), 0700);
    }

    /** Makes it if it is missing. The next call on it says why that failed. */
    static void makePipe(Path path) {
        C.mkfifo(text(path.toString()), PRIVATE);
    }

    /** Returns whether there was room for all. */
    static boolean write(int descriptor, byte[] bytes, int count) {
        return C.write(descriptor, bytes, count) == count;
    }

    static void close(int descriptor) {
        C.close(descriptor);
    }

    /** Whether it has nothing to read, and never will. */
    static boolean hasHungUp(int descriptor) {
        require();
        // A struct pollfd: the descriptor, the events to look for and, in the top 16 bits, those that it has.
        long[] request = {descriptor | POLLIN << 32};
        return C.poll(request, 1, 0) == 1 && request[0] >>> 48 == POLLHUP;
    }

    /** Returns how many of the bytes there was room for. */
    static int append(String path, byte[] bytes, int mode) throws Failure {
        int descriptor = C.open(text(path), APPEND | NONBLOCK | NO_TERMINAL_CLOSE_ON_EXEC, mode);
        long written = descriptor < 0 ? -1 : C.write(descriptor, bytes, bytes.length);
        int error = Native.getLastError();
        if (descriptor >= 0) {
            close(descriptor);
        }
        if (written < 0 && error != ENOSPC && error != EDQUOT) {
            throw new Failure(path, error);
        }
        return (int) Math.max(0, written);
    }

    static void setUmask(int mask) {
        C.umask(mask);
    }

    /** Frees the disk under the start of a file, where its file system can. */
    static void punchStart(String path, long length) throws Failure {
        int descriptor = open(path, APPEND, PRIVATE);
        C.fallocate(descriptor, PUNCH_HOLE_KEEP_SIZE, 0, length);
        close(descriptor);
    }

    /**
     * What a program starts with.
     *
     * @param terminal opened in place of the first stream, so that it becomes the controlling one
     * @param cores empty for all that this process may use
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Surroundings(
            List<String> environment,
            String directory,
            int[] streams,
            @Nullable String terminal,
            List<Integer> cores) {}

    /** Starts a program in a session of its own, with default signals and no descriptors but the three streams. */
    static int spawn(String path, List<String> argv, Surroundings around) throws Failure {
        if (around.cores().isEmpty()) {
            return spawnOnThisThread(path, argv, around);
        }
        // A child takes the affinity of the thread that starts it, so it never runs anywhere else.
        long[] own = new long[CORE_MASK_LONGS];
        long[] chosen = new long[CORE_MASK_LONGS];
        around.cores().forEach(core -> chosen[core / Long.SIZE] |= 1L << core);
        C.sched_getaffinity(0, (long) Long.BYTES * CORE_MASK_LONGS, own);
        C.sched_setaffinity(0, (long) Long.BYTES * CORE_MASK_LONGS, chosen);
        try {
            return spawnOnThisThread(path, argv, around);
        } finally {
            C.sched_setaffinity(0, (long) Long.BYTES * CORE_MASK_LONGS, own);
        }
    }

    private static int spawnOnThisThread(String path, List<String> argv, Surroundings around) throws Failure {
        List<String> environment = around.environment();
        int[] streams = around.streams();

        List<byte[]> texts = new ArrayList<>(argv.size() + environment.size());
        argv.forEach(word -> texts.add(text(word)));
        environment.forEach(variable -> texts.add(text(variable)));
        int tables = 2 * STRUCTURE_BYTES;
        int size = tables + Long.BYTES * (texts.size() + 2);
        int offset = size;
        for (byte[] text : texts) {
            size += text.length;
        }
        long actions = Native.malloc(size);
        long attributes = actions + STRUCTURE_BYTES;
        ByteBuffer block = ByteBuffer.allocate(size).order(ByteOrder.nativeOrder());
        for (int index = 0; index < texts.size(); index++) {
            block.putLong(tables + Long.BYTES * (index < argv.size() ? index : index + 1), actions + offset);
            block.put(offset, texts.get(index));
            offset += texts.get(index).length;
        }
        new Pointer(actions).write(0, block.array(), 0, size);
        long[] everySignal = new long[16];
        Arrays.fill(everySignal, -1);
        C.posix_spawnattr_init(attributes);
        C.posix_spawnattr_setflags(attributes, DEFAULT_SIGNALS_NEW_SESSION);
        C.posix_spawnattr_setsigdefault(attributes, everySignal);
        C.posix_spawn_file_actions_init(actions);
        for (int stream = 0; stream < streams.length; stream++) {
            if (stream == 0 && around.terminal() != null) {
                C.posix_spawn_file_actions_addopen(actions, 0, text(around.terminal()), READ_AND_WRITE, 0);
            } else {
                C.posix_spawn_file_actions_adddup2(actions, streams[stream], stream);
            }
        }
        C.posix_spawn_file_actions_addclosefrom_np(actions, streams.length);
        C.posix_spawn_file_actions_addchdir_np(actions, text(around.directory()));
        int[] pid = {0};
        int error = C.posix_spawn(
                pid,
                text(path),
                actions,
                attributes,
                actions + tables,
                actions + tables + Long.BYTES * (argv.size() + 1L));
        C.posix_spawn_file_actions_destroy(actions);
        Native.free(actions);
        if (error != 0) {
            throw new Failure(argv.get(0), error);
        }
        return pid[0];
    }

    /** Null if something else has collected the child. */
    static @Nullable Exit await(int pid) {
        int[] status = {0};
        long[] usage = new long[USAGE_LONGS];
        while (C.wait4(pid, status, 0, usage) < 0) {
            if (Native.getLastError() != EINTR) {
                return null;
            }
        }
        int signal = status[0] & 0x7f;
        return new Exit(
                signal == 0 ? (status[0] >> 8) & 0xff : null,
                signal == 0 ? null : signal,
                usage[0] * 1000 + usage[1] / 1000,
                usage[2] * 1000 + usage[3] / 1000,
                usage[4] << 10);
    }

    static void collectIfEnded(int pid) {
        C.wait4(pid, new int[1], WNOHANG, new long[USAGE_LONGS]);
    }

    static long ownPeakBytes() {
        long[] usage = new long[USAGE_LONGS];
        C.getrusage(0, usage);
        return usage[4] << 10;
    }

    static int pageBytes() {
        return C.getpagesize();
    }

    /** A negative id means a process group. */
    static void signal(int pid, int signal) {
        C.kill(pid, signal);
    }

    private static byte[] text(String text) {
        return (text + '\0').getBytes(UTF_8);
    }
}
