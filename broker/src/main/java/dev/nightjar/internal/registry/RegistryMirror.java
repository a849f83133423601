package dev.nightjar.internal.registry;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** A node's copy of the registry's small tables, which event loops read without waiting. The commit log's effects change it. */
public final class RegistryMirror {
    private record Tables(BanList bans, Map<String, byte[]> definitions) {
        Tables() {
            this(new BanList(), new ConcurrentHashMap<>());
        }
    }

    private volatile Tables tables = new Tables();
    private volatile RuleList commonRules = RuleList.EMPTY;
    private volatile long revision;

    /** Takes changes or, if they are complete, the whole contents. */
    public void apply(long newRevision, List<RegistryChange> changes, boolean complete) {
        Tables target = complete ? new Tables() : tables;
        RuleList rules = complete ? RuleList.EMPTY : commonRules;
        for (RegistryChange change : changes) {
            switch (change.table()) {
                case BANS -> target.bans.set(change.name(), change.value());
                case DEFINITIONS -> target.definitions.compute(change.name(), (_, _) -> change.value());
                case COMMON_RULES -> rules = RuleList.of(change.value());
                default -> throw new IllegalArgumentException(change.table() + " is not mirrored");
            }
        }
        tables = target;
        commonRules = rules;
        revision = newRevision;
    }

    public long revision() {
        return revision;
    }

    public BanList bans() {
        return tables.bans;
    }

    public RuleList commonRules() {
        return commonRules;
    }

    /** Returns the stored bridges and feeds by the ids of their sessions. */
    public Map<String, SessionDefinition> definitions() {
        var all = new TreeMap<String, SessionDefinition>();
        tables.definitions.forEach((id, stored) -> all.put(id, SessionDefinition.of(stored)));
        return all;
    }
}
