package dev.dunlin.kubernetes.objects;

import dev.dunlin.runtime.input.Field;
import java.util.Map;

/**
 * What every object has.
 *
 * @param stored whether the object has been through an API server, which has then applied its admission defaults
 * @param controller the owner that manages it, as {@code Kind/name}, or empty
 * @param origin the file and line
 */
public record Metadata(
        String namespace,
        String name,
        Map<String, String> labels,
        boolean stored,
        boolean terminating,
        String controller,
        String origin) {

    public static Metadata read(Field object, String name) {
        Field metadata = object.get("metadata");
        String controller = "";
        for (Field owner : metadata.get("ownerReferences").items()) {
            if (controller.isEmpty() || owner.get("controller").isTrue()) {
                controller = owner.get("kind").text() + "/" + owner.get("name").text();
            }
        }
        return new Metadata(
                metadata.get("namespace").textOr("default"),
                name,
                metadata.get("labels").textByKey(),
                metadata.get("uid").isPresent(),
                metadata.get("deletionTimestamp").isPresent(),
                controller,
                object.location());
    }

    /** {@code namespace/name}. */
    public String id() {
        return namespace + "/" + name;
    }

    static Field annotation(Field object, String key) {
        return object.get("metadata").get("annotations").get(key);
    }
}
