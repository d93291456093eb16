package dev.dunlin.kubernetes.objects;

import dev.dunlin.engine.constraints.Selector;
import dev.dunlin.runtime.input.Field;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The volume that a claim asks for.
 *
 * @param storageClass null for the cluster's default class, empty for no class
 */
public record ClaimSpec(
        @Nullable String storageClass,
        long bytes,
        Set<String> accessModes,
        boolean block,
        String attributesClass,
        Selector volumes) {

    static ClaimSpec read(Field claim) {
        Field spec = claim.get("spec");
        Field storageClass = Storage.storageClass(claim);
        return new ClaimSpec(
                storageClass.isPresent() ? storageClass.text() : null,
                Storage.bytes(spec.get("resources").get("requests").get("storage")),
                Storage.accessModes(spec),
                Storage.isBlock(spec),
                spec.get("volumeAttributesClassName").text(),
                spec.get("selector").isPresent() ? Selectors.labelSelector(spec.get("selector")) : Selector.EVERYTHING);
    }
}
