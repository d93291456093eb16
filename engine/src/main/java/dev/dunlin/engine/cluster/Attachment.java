package dev.dunlin.engine.cluster;

/** A volume that takes one of a node's attach slots for its driver, however many of the node's tasks use it. */
public record Attachment(String driver, String volume) {
    private static final String RESOURCE_PREFIX = "attached-volumes/";

    /** The name under which a driver's attach slots appear among the resources. */
    public static String resourceOf(String driver) {
        return RESOURCE_PREFIX + driver;
    }

    public static boolean isResource(String resource) {
        return resource.startsWith(RESOURCE_PREFIX);
    }
}
