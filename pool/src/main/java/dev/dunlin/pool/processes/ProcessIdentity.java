package dev.dunlin.pool.processes;

/** Names one process for all time, which a pid alone does not. */
public record ProcessIdentity(String boot, int pid, long startTicks) {
    private static final String THIS_BOOT =
            ProcessStat.read("/proc/sys/kernel/random/boot_id").strip();

    public static ProcessIdentity own() {
        return of((int) ProcessHandle.current().pid());
    }

    static ProcessIdentity of(int pid) {
        ProcessStat process = ProcessStat.of(pid);
        return new ProcessIdentity(THIS_BOOT, pid, process == null ? 0 : process.startTicks());
    }

    public boolean isAlive() {
        ProcessStat process = ProcessStat.of(pid);
        return boot.equals(THIS_BOOT) && process != null && !process.ended() && process.startTicks() == startTicks;
    }
}
