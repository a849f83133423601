package dev.nightjar.mqtt.topic;

import org.jspecify.annotations.Nullable;

/** The walk through a tree of filters that finds those which match a topic. */
abstract class TrieWalk<R extends Recipient> {
    /** A bit for each level whose text mattered to the last search. The first always does, for its {@code $}. */
    long consulted;

    /** Called with a filter that matches. */
    abstract void found(TrieNode<R> node);

    /** Follows any further branches that a level may take. */
    void branch(TrieNode<R> node, Levels levels, int level) {}

    final void search(TrieNode<R> root, Levels levels) {
        consulted = 1;
        walk(root, levels, 0, !levels.isReserved());
    }

    /** If the levels are themselves a filter, this finds the filters that match all that it does. */
    final void walk(@Nullable TrieNode<R> node, Levels levels, int level, boolean wildcardsMatch) {
        for (; node != null; node = node.child(levels, level++), wildcardsMatch = true) {
            TrieNode<R> anyRest = node.anyRest;
            if (anyRest != null && wildcardsMatch) {
                found(anyRest);
            }
            if (level == levels.count()) {
                found(node);
                return;
            }
            TrieNode<R> anyLevel = node.anyLevel;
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
