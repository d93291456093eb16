package dev.dunlin.classad;

import org.jspecify.annotations.Nullable;

/**
 * An ad during evaluation, with what a name in it may also mean.
 *
 * @param parent the ad that holds this one
 * @param other the other side of the match
 * @param seesOther whether a name that is not found is then looked for there
 */
record Scope(ClassAd ad, @Nullable Scope parent, ClassAd other, boolean seesOther) implements Value {
    static Scope of(ClassAd my, ClassAd target) {
        return new Scope(my, null, target, true);
    }

    Scope inner(ClassAd nested) {
        return new Scope(nested, this, other, false);
    }

    Scope my() {
        Scope top = this;
        while (top.parent != null) {
            top = top.parent;
        }
        return top;
    }

    Scope target() {
        return of(other, my().ad);
    }
}
