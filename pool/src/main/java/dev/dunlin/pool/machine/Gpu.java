package dev.dunlin.pool.machine;

import dev.dunlin.classad.ClassAd;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One NVIDIA device, or one MIG instance of a device.
 *
 * @param id its UUID or, if {@code nvidia-smi} has not told that, its index
 * @param index of the device, in the order of {@code nvidia-smi}; empty if it is not known
 * @param deviceId of the device, which for an instance is not its own
 * @param properties what {@code require_gpus} sees
 */
public record Gpu(String id, String index, String deviceId, ClassAd properties) {
    /** One of which nothing is known but what CUDA_VISIBLE_DEVICES calls it. */
    static Gpu called(String id) {
        return new Gpu(id, isIndex(id) ? id : "", id, new ClassAd().put("Id", id));
    }

    /** Whether a value of CUDA_VISIBLE_DEVICES, where a UUID may be cut short, includes it. Null includes all. */
    public boolean isAmong(@Nullable String mask) {
        return mask == null || Stream.of(mask.split(",")).map(String::strip).anyMatch(this::answersTo);
    }

    /** Whether a job that was given this id, perhaps by a server that knew more or less of the machine, may be using it. */
    public boolean mayBe(String other) {
        return answersTo(other) || (isIndex(other) ? index.isEmpty() : isIndex(id));
    }

    private boolean answersTo(String name) {
        return isIndex(name)
                ? name.equals(index)
                : name.matches("(GPU|MIG)-.+") && (id.startsWith(name) || deviceId.startsWith(name));
    }

    private static boolean isIndex(String name) {
        return name.matches("\\d+");
    }
}
