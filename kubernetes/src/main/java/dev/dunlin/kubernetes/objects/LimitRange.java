package dev.dunlin.kubernetes.objects;

import dev.dunlin.runtime.input.Field;
import java.util.List;

/** The requests that a namespace gives to containers that state none. */
public record LimitRange(ResourceList containerRequests) {
    public static LimitRange read(Field object) {
        ResourceList requests = ResourceList.EMPTY;
        for (Field limit : object.get("spec").get("limits").items()) {
            if (limit.get("type").text().equalsIgnoreCase("Container")) {
                // The API server fills each of these in from the next.
                for (String source : List.of("defaultRequest", "default", "max", "min")) {
                    requests = requests.orElse(ResourceList.read(limit.get(source)));
                }
            }
        }
        return new LimitRange(requests);
    }
}
