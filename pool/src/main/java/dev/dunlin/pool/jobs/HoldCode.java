package dev.dunlin.pool.jobs;

/** Why a job is held, by HTCondor's numbers. */
public record HoldCode(int code, int subcode) {
    public static final HoldCode UNSPECIFIED = new HoldCode(0, 0);
    public static final HoldCode BY_A_USER = new HoldCode(1, 0);
    public static final HoldCode NOT_STARTED = new HoldCode(6, 0);
    public static final HoldCode OUTPUT_LOST = new HoldCode(12, 0);
    public static final HoldCode ON_SUBMISSION = new HoldCode(15, 0);
    public static final HoldCode OUT_OF_MEMORY = new HoldCode(34, 102);
    public static final HoldCode OUT_OF_TIME = new HoldCode(47, 0);

    public static HoldCode byJobPolicy(int subcode) {
        return new HoldCode(3, subcode);
    }
}
