package dev.nightjar.topic;

import org.jspecify.annotations.Nullable;

/** The walk through a tree of filters that finds those which match a topic. */
abstract class Search<R extends Recipient> {
    /** A bit for each level whose text mattered to the last search. The first always does, for its {@code $}. */
    long consulted;

    /** Hears of a filter that matches. */
    abstract void found(Node<R> node);

    /** Follows any further branches that a level may take. */
    void branch(Node<R> node, Levels levels, int level) {}

    final void search(Node<R> root, Levels levels) {
        consulted = 1;
        walk(root, levels, 0, !levels.isReserved());
    }

    /** If the levels are themselves a filter, this finds the filters that match all that it does. */
    final void walk(@Nullable Node<R> node, Levels levels, int level, boolean wildcardsMatch) {
        for (; node != null; node = node.child(levels, level++), wildcardsMatch = true) {
            Node<R> anyRest = node.anyRest;
            if (anyRest != null && wildcardsMatch) {
                found(anyRest);
            }
            if (level == levels.count()) {
                found(node);
                return;
            }
            Node<R> anyLevel = node.anyLevel;
            if (anyLevel != null && wildcardsMatch && levels.key(level) != Levels.ANY_REST) {
                walk(anyLevel, levels, level + 1, true);
            }
            if (!node.hasNamedChildren()) {
                return;
            }
            consulted |= 1L << level;
            branch(node, levels, level);
        }
    }
}
