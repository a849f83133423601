package dev.nightjar.server.identity;

import dev.nightjar.StoredRules;
import dev.nightjar.Users;
import dev.nightjar.access.AccessRule;
import dev.nightjar.admin.User;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.util.Text;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Users and rules for the user database, converted from the files of another broker.
 *
 * @param skipped the users that could not log in there, and are left out
 */
public record ImportedAccess(
        Map<User, PasswordHash> users,
        Map<String, List<AccessRule>> rulesByUser,
        List<AccessRule> rulesForAll,
        List<String> skipped) {
    /** Throws {@link IllegalArgumentException} if the database would refuse any of it. */
    public ImportedAccess {
        users.keySet().forEach(Users::check);
        rulesByUser.forEach(StoredRules::check);
        StoredRules.check("all", rulesForAll);
    }

    /**
     * Returns a rule's topic for a filter of Mosquitto, or throws {@link IllegalArgumentException} if it would mean something else.
     *
     * @param placeholders the levels that stand for the client id and the user name
     */
    static String topic(String filter, Map<String, String> placeholders) {
        if (filter.contains("${") || filter.startsWith(AccessRule.EXACTLY)) {
            throw new IllegalArgumentException("a stored rule would give a special meaning to " + Text.quote(filter));
        }
        return Stream.of(filter.split("/", -1))
                .map(level -> placeholders.getOrDefault(level, level))
                .collect(Collectors.joining("/"));
    }

    /** Mosquitto skips a rule with the user name for a client that has none. */
    static Stream<AccessRule> withoutUserName(List<AccessRule> rules) {
        return rules.stream().filter(rule -> !rule.placeholders().contains("username"));
    }
}
