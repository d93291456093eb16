package dev.dunlin.pool.supervisor;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import dev.dunlin.runtime.loop.Threads;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A terminal for one job, joined to the one that this process has on its standard input and output. */
public final class PseudoTerminal implements AutoCloseable {
    private static final int READ_WRITE_NOT_CONTROLLING = 0x2 | 0x100 | 0x80000;
    private static final long TIOCGWINSZ = 0x5413;
    private static final long TIOCSWINSZ = 0x5414;
    private static final int TCSADRAIN = 1;

    /** More than a struct termios needs. */
    private static final int SETTINGS_BYTES = 256;

    private static final long RESIZE_MILLIS = 200;
    private static final long DRAIN_MILLIS = 1_000;

    private static final class C {
        static {
            Posix.require();
            Native.register(C.class, NativeLibrary.getProcess());
        }

        static native int posix_openpt(int flags);

        static native int unlockpt(int descriptor);

        static native String ptsname(int descriptor);

        static native int isatty(int descriptor);

        static native int tcgetattr(int descriptor, byte[] settings);

        static native int tcsetattr(int descriptor, int when, byte[] settings);

        static native void cfmakeraw(byte[] settings);

        static native int ioctl(int descriptor, long request, byte[] argument);

        static native long read(int descriptor, byte[] bytes, long count);

        private C() {}
    }

    private final int master;

    /** Held open, so that the job's end of the terminal lasts from before its start until after its end. */
    private final int slave;

    private final byte[] settings = new byte[SETTINGS_BYTES];
    private final Thread output;
    private boolean attached;
    private volatile boolean closed;

    /** Whether this process's standard input and output are terminals. */
    public static boolean isAtHand() {
        return C.isatty(0) == 1 && C.isatty(1) == 1;
    }

    public PseudoTerminal() throws IOException {
        master = C.posix_openpt(READ_WRITE_NOT_CONTROLLING);
        if (master < 0 || C.unlockpt(master) != 0) {
            throw new Posix.Failure("cannot make a terminal", Native.getLastError());
        }
        slave = Posix.open(C.ptsname(master), Posix.READ_AND_WRITE, 0);
        C.tcgetattr(0, settings);
        C.tcsetattr(slave, TCSADRAIN, settings);
        resize();
        output = Threads.start("terminal-output", () -> carry(master, 1));
    }

    /** Through which the job opens it. The path ends with this process, so it never leads to a later terminal of the same name. */
    public Path path() {
        return Path.of("/proc/" + ProcessHandle.current().pid() + "/fd/" + slave);
    }

    /** From now on every key goes to the job, Ctrl-C too. */
    public synchronized void attach() {
        if (attached || closed) {
            return;
        }
        attached = true;
        byte[] raw = settings.clone();
        C.cfmakeraw(raw);
        C.tcsetattr(0, TCSADRAIN, raw);
        Threads.start("terminal-input", () -> carry(0, master));
        Threads.start("terminal-size", () -> {
            while (!closed) {
                resize();
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(RESIZE_MILLIS));
            }
        });
    }

    /** Shows the rest of the job's output, and leaves this process's terminal as it was. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        Posix.close(slave);
        try {
            output.join(DRAIN_MILLIS);
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
        if (attached) {
            C.tcsetattr(0, TCSADRAIN, settings);
        }
    }

    /** The kernel tells the job only if the size has changed. */
    private void resize() {
        byte[] size = new byte[4 * Short.BYTES];
        if (C.ioctl(0, TIOCGWINSZ, size) == 0) {
            C.ioctl(master, TIOCSWINSZ, size);
        }
    }

    private static void carry(int from, int to) {
        byte[] buffer = new byte[4 << 10];
        long count = C.read(from, buffer, buffer.length);
        while (count > 0 && Posix.write(to, buffer, (int) count)) {
            count = C.read(from, buffer, buffer.length);
        }
    }
}
