package dev.dunlin.pool.translation;

import dev.dunlin.engine.cluster.Resources;
import dev.dunlin.engine.why.HostBehaviour;
import dev.dunlin.engine.why.HostVocabulary;
import dev.dunlin.engine.why.Remedy;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;

/** The words of a pool's users, and the changes that they can make. */
public final class PoolVocabulary {
    public static final HostVocabulary WORDS = new HostVocabulary(
            "job",
            "release",
            EnumSet.complementOf(EnumSet.of(
                    Remedy.Kind.MORE_MEMBERS,
                    Remedy.Kind.TOLERATION,
                    Remedy.Kind.NODE_STATE,
                    Remedy.Kind.MORE_NODES,
                    Remedy.Kind.PRIORITY)),
            Set.of(),
            Set.of(),
            Resources.NONE,
            new HostBehaviour() {
                @Override
                public boolean regroupsInPlace() {
                    return false;
                }

                @Override
                public Optional<String> onlyNode() {
                    return Optional.of("this machine");
                }
            });

    private PoolVocabulary() {}
}
