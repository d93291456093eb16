package dev.dunlin.classad;

import java.util.List;

/** A list during evaluation, whose items are evaluated only when they are needed. */
record OpenList(List<Expression> items, Scope scope) implements Value {}
