package dev.nightjar;

import dev.nightjar.access.AccessRule;
import dev.nightjar.internal.registry.RegistryChange;
import dev.nightjar.internal.registry.RuleList;
import dev.nightjar.internal.registry.StoredAccess;
import dev.nightjar.internal.registry.Table;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The stored access rules of users or of client ids, for listeners with {@link Listener#userDatabase()}. Every
 * method blocks, and a change holds for connected clients on all nodes when it returns.
 */
public final class StoredRules {
    /** The user name under which clients without an identity have their rules. */
    public static final String ANONYMOUS = StoredAccess.ANONYMOUS;

    private static final int MOST_RULES = 10_000;

    private final RegistryClient registry;
    private final Table table;

    StoredRules(RegistryClient registry, Table table) {
        this.registry = registry;
        this.table = table;
    }

    /** Replaces the rules under a name, or throws {@link IllegalArgumentException} if they exceed a limit. */
    public void put(String name, List<AccessRule> rules) {
        putAll(Map.of(name, rules));
    }

    /** Replaces the rules under many names. If any are not valid, none is stored. */
    public void putAll(Map<String, List<AccessRule>> rulesByName) {
        rulesByName.forEach(StoredRules::check);
        registry.changeAll(rulesByName.entrySet().stream()
                .map(entry -> RegistryChange.put(table, entry.getKey(), new RuleList(entry.getValue()).toBytes())));
    }

    /** Throws {@link IllegalArgumentException} if rules could not be stored under a name. */
    public static void check(String name, List<AccessRule> rules) {
        RegistryClient.checkName("a name", name);
        if (rules.stream().anyMatch(rule -> rule.topic().matches("(?s)(eq )?\\$(queue|share)/.*"))) {
            throw new IllegalArgumentException(
                    "a shared subscription is checked without its $queue/ or $share/name/, so leave that out of the rule");
        }
        if (rules.size() > MOST_RULES
                || rules.stream().anyMatch(rule -> rule.topic().length() > RuleList.LONGEST_TOPIC)) {
            throw new IllegalArgumentException("a list has at most %,d rules, with topics of at most %,d characters"
                    .formatted(MOST_RULES, RuleList.LONGEST_TOPIC));
        }
    }

    /** Finds the rules under a name. */
    public Optional<List<AccessRule>> find(String name) {
        return registry.get(table, name).map(stored -> RuleList.of(stored).rules());
    }

    /** Deletes the rules under a name, and tells whether there were any. */
    public boolean delete(String name) {
        return registry.remove(table, name);
    }

    /** Lists the names in order, each with its rules. */
    public Stream<Map.Entry<String, List<AccessRule>>> list() {
        return registry.list(
                table, (name, stored) -> Map.entry(name, RuleList.of(stored).rules()));
    }

    /** Returns the number of names. */
    public long count() {
        return registry.size(table);
    }
}
