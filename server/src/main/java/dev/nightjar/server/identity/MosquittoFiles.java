package dev.nightjar.server.identity;

import dev.nightjar.StoredRules;
import dev.nightjar.access.AccessRule;
import dev.nightjar.access.Rules;
import dev.nightjar.admin.User;
import dev.nightjar.api.PasswordHash;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Converts Mosquitto's password file and ACL file to users and rules that lead to the same decisions. */
public final class MosquittoFiles {
    /** Mosquitto grants every subscription, and checks each delivery. */
    private static final AccessRule ANY_SUBSCRIPTION =
            AccessRule.allow(AccessRule.Operation.SUBSCRIBE_ONLY, AccessRule.EVERY_TOPIC);

    private static final AccessRule NOTHING_ELSE = AccessRule.deny(AccessRule.Operation.ALL, AccessRule.EVERY_TOPIC);
    private static final Map<String, String> PLACEHOLDERS =
            Map.of(Rules.CLIENT_ID, "${clientid}", Rules.NAME, "${username}");

    private MosquittoFiles() {}

    /** Reads users, and gives each of them the same rules, if any. */
    public static ImportedAccess readUsers(Path passwordFile, List<AccessRule> rules) {
        Map<User, PasswordHash> users = users(passwordFile);
        var byUser = new TreeMap<String, List<AccessRule>>();
        users.keySet().stream().filter(_ -> !rules.isEmpty()).forEach(user -> byUser.put(user.name(), rules));
        return new ImportedAccess(users, byUser, List.of(), List.of());
    }

    public static ImportedAccess read(@Nullable Path passwordFile, Path aclFile) {
        Map<User, PasswordHash> users = passwordFile == null ? Map.of() : users(passwordFile);
        AclFile.Contents acl = AclFile.read(aclFile);
        acl.patterns().stream()
                .filter(rule -> rule.filter().matches(".*%[cu].*"))
                .findFirst()
                .ifPresent(rule -> {
                    throw rule.line()
                            .error(
                                    "%c and %u must fill a whole level, since the versions of Mosquitto differ about any other use");
                });
        List<AccessRule> patterns = convert(acl.patterns());
        var byUser = new TreeMap<String, List<AccessRule>>();
        acl.byUser().forEach((user, rules) -> byUser.put(user, listOf(convert(rules).stream())));
        // A stored denial applies to every topic where its placeholder has no usable value, so such clients get their
        // own patterns.
        Stream.concat(users.keySet().stream().map(User::name), acl.byUser().keySet().stream())
                .filter(name -> !Rules.isUsable(name))
                .forEach(name -> byUser.put(
                        name,
                        finalListOf(convert(acl.byUser().getOrDefault(name, List.of())), patternsFor(name, patterns))));
        byUser.put(
                StoredRules.ANONYMOUS, finalListOf(convert(acl.anonymous()), ImportedAccess.withoutUserName(patterns)));
        return new ImportedAccess(users, byUser, listOf(patterns.stream()), List.of());
    }

    private static Stream<AccessRule> patternsFor(String name, List<AccessRule> patterns) {
        if (name.contains("+") || name.contains("#")) {
            return Stream.empty();
        }
        return name.contains("/")
                ? ImportedAccess.withoutUserName(patterns)
                : patterns.stream()
                        .map(rule -> new AccessRule(
                                rule.allow(),
                                rule.operation(),
                                rule.topic().replace("${username}", ImportedAccess.topic(name, Map.of())),
                                rule.qos(),
                                null));
    }

    private static List<AccessRule> listOf(Stream<AccessRule> rules) {
        return Stream.concat(Stream.of(ANY_SUBSCRIPTION), rules).toList();
    }

    private static List<AccessRule> finalListOf(List<AccessRule> own, Stream<AccessRule> patterns) {
        return listOf(Stream.of(own.stream(), patterns, Stream.of(NOTHING_ELSE)).flatMap(rules -> rules));
    }

    private static Map<User, PasswordHash> users(Path passwordFile) {
        var users = new LinkedHashMap<User, PasswordHash>();
        new PasswordFile(passwordFile).hashes().forEach((name, hash) -> users.put(User.named(name), hash));
        return users;
    }

    private static List<AccessRule> convert(List<AclFile.Rule> rules) {
        return rules.stream().map(MosquittoFiles::convert).toList();
    }

    private static AccessRule convert(AclFile.Rule rule) {
        AccessRule.Operation operation = switch (rule.access()) {
            case "read" -> AccessRule.Operation.SUBSCRIBE;
            case "write" -> AccessRule.Operation.PUBLISH;
            default -> AccessRule.Operation.ALL;
        };
        try {
            return new AccessRule(
                    !rule.denies(),
                    operation,
                    ImportedAccess.topic(rule.filter(), PLACEHOLDERS),
                    AccessRule.EVERY_QOS,
                    null);
        } catch (IllegalArgumentException e) {
            throw rule.line().error(String.valueOf(e.getMessage()));
        }
    }
}
