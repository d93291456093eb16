package dev.dunlin.kubernetes.objects;

import dev.dunlin.runtime.input.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A pod's use of a claim.
 *
 * @param name the claim's name, or for a generic ephemeral volume the volume's
 * @param template the claim to make if the volume is ephemeral
 */
public record PodVolume(String name, @Nullable ClaimSpec template) {
    /** Disks named in the pod itself have rules of their own about sharing and attaching. */
    private static final List<String> INLINE_DISKS = List.of(
            "awsElasticBlockStore",
            "gcePersistentDisk",
            "azureDisk",
            "cinder",
            "portworxVolume",
            "vsphereVolume",
            "iscsi",
            "rbd");

    static List<PodVolume> read(Field volumes, Consumer<String> unsupported) {
        List<PodVolume> claims = new ArrayList<>();
        for (Field volume : volumes.items()) {
            if (volume.get("persistentVolumeClaim").isPresent()) {
                claims.add(new PodVolume(
                        volume.get("persistentVolumeClaim").get("claimName").requiredText(), null));
            } else if (volume.get("ephemeral").isPresent()) {
                ClaimSpec template = ClaimSpec.read(volume.get("ephemeral").get("volumeClaimTemplate"));
                claims.add(new PodVolume(volume.get("name").requiredText(), template));
            }
            for (String source : volume.keys()) {
                if (INLINE_DISKS.contains(source)) {
                    unsupported.accept("an inline " + source + " volume");
                }
            }
        }
        return List.copyOf(claims);
    }

    /** {@code namespace/name}. */
    public String claimId(Metadata pod) {
        return pod.namespace() + "/" + (template == null ? name : pod.name() + "-" + name);
    }
}
