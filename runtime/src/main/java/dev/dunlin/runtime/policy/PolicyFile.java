package dev.dunlin.runtime.policy;

import dev.dunlin.engine.policy.Policy;
import dev.dunlin.runtime.input.Documents;
import dev.dunlin.runtime.input.Field;
import java.nio.file.Path;
import java.util.List;

/** Reads a policy from YAML or JSON. A key that Dunlin would not act on is refused. */
public final class PolicyFile {
    private static final List<String> KEYS = List.of("version", "placement");

    private PolicyFile() {}

    public static Policy read(Path file) {
        List<Field> documents = Documents.read(file);
        if (documents.isEmpty()) {
            return Policy.DEFAULT;
        }
        if (documents.size() > 1) {
            throw documents.get(1).error("a policy file holds one document, and this is a second");
        }
        Field policy = documents.get(0);
        Field version = policy.get("version");
        if (!version.textOr("1").equals("1")) {
            throw version.error("this Dunlin reads version 1, not " + Field.quote(version.text()));
        }
        policy.allowOnly(KEYS);
        boolean spreads = policy.get("placement").oneOf("pack", "spread").equals("spread");
        return Policy.DEFAULT.withPlacement(spreads ? Policy.Style.SPREAD : Policy.Style.PACK);
    }
}
