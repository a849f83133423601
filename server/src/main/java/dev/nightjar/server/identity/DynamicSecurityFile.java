package dev.nightjar.server.identity;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.nightjar.StoredRules;
import dev.nightjar.access.AccessRule;
import dev.nightjar.admin.User;
import dev.nightjar.api.NightjarException;
import dev.nightjar.api.PasswordHash;
import dev.nightjar.server.util.TextFile;
import dev.nightjar.util.Text;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Converts the file of Mosquitto's dynamic-security plugin to users and rules that lead to the same decisions. The database has no
 * roles or groups, so each user gets the rules of all its roles, in the order in which the plugin would try them.
 */
public final class DynamicSecurityFile {
    private static final Map<String, String> PLACEHOLDERS = Map.of("%c", "${clientid}", "%u", "${username}");

    /** A role or a group that a client has. */
    private record Link(String name, int priority) {
        static final Comparator<Link> ORDER =
                Comparator.comparingInt(Link::priority).reversed().thenComparing(Link::name);
    }

    private final JsonNode root;
    private final Map<String, List<AccessRule>> rulesByRole = new HashMap<>();
    private final Map<String, List<AccessRule>> rulesByGroup = new HashMap<>();
    private final Map<String, List<Link>> groupsByUser = new HashMap<>();

    private DynamicSecurityFile(JsonNode root) {
        this.root = root;
    }

    /** Throws {@link NightjarException} if the file is not valid, or has a rule that Nightjar cannot keep. */
    public static ImportedAccess read(Path file) {
        try {
            return new DynamicSecurityFile(new ObjectMapper().readTree(TextFile.read(file))).convert();
        } catch (JsonProcessingException e) {
            // The parser's message may quote a hash.
            throw new NightjarException(file + " is not valid JSON"
                    + (e.getLocation() == null
                            ? ""
                            : " at line " + e.getLocation().getLineNr()));
        } catch (IllegalArgumentException e) {
            throw new NightjarException(file + ": " + e.getMessage(), e);
        }
    }

    private ImportedAccess convert() {
        List<AccessRule> defaults = defaults();
        root.path("roles").forEach(role -> rulesByRole.putIfAbsent(text(role, "rolename"), rulesOf(role)));
        for (JsonNode group : root.path("groups")) {
            String name = text(group, "groupname");
            rulesByGroup.put(name, rulesOfRoles(group));
            group.path("clients")
                    .forEach(member -> groupsByUser
                            .computeIfAbsent(text(member, "username"), _ -> new ArrayList<>())
                            .add(new Link(name, priorityOf(member))));
        }
        var users = new LinkedHashMap<User, PasswordHash>();
        var rulesByUser = new TreeMap<String, List<AccessRule>>();
        var skipped = new ArrayList<String>();
        for (JsonNode client : root.path("clients")) {
            String name = text(client, "username");
            Optional<PasswordHash> hash = client.path("disabled").asBoolean() ? Optional.empty() : hashOf(client);
            hash.ifPresentOrElse(
                    known -> users.put(
                            new User(name, false, client.path("clientid").textValue()), known),
                    () -> skipped.add(name));
            Stream<AccessRule> ofGroups = inOrder(groupsByUser.getOrDefault(name, List.of()).stream(), rulesByGroup);
            if (rulesByUser.put(
                            name,
                            Stream.of(rulesOfRoles(client).stream(), ofGroups, defaults.stream())
                                    .flatMap(rules -> rules)
                                    .distinct()
                                    .toList())
                    != null) {
                throw new IllegalArgumentException("the user " + Text.quote(name) + " appears twice");
            }
        }
        List<AccessRule> anonymous =
                rulesByGroup.getOrDefault(root.path("anonymousGroup").asText(), List.of());
        rulesByUser.put(
                StoredRules.ANONYMOUS,
                Stream.concat(ImportedAccess.withoutUserName(anonymous), defaults.stream())
                        .toList());
        return new ImportedAccess(users, rulesByUser, List.of(), skipped);
    }

    /** These end each user's list, so that neither they nor the broker's rules for all reach users from another source. */
    private List<AccessRule> defaults() {
        JsonNode access = root.path("defaultACLAccess");
        if (!access.isObject()) {
            throw new IllegalArgumentException(
                    "it has no defaultACLAccess, so it is not a file of the dynamic-security plugin");
        }
        if (!access.path("unsubscribe").asBoolean()) {
            throw new IllegalArgumentException("defaultACLAccess denies unsubscribing, which Nightjar always allows");
        }
        return Stream.of(
                        Map.entry("publishClientSend", AccessRule.Operation.PUBLISH),
                        Map.entry("subscribe", AccessRule.Operation.SUBSCRIBE_ONLY),
                        Map.entry("publishClientReceive", AccessRule.Operation.RECEIVE))
                .map(kind -> new AccessRule(
                        access.path(kind.getKey()).asBoolean(),
                        kind.getValue(),
                        AccessRule.EVERY_TOPIC,
                        AccessRule.EVERY_QOS,
                        null))
                .toList();
    }

    private List<AccessRule> rulesOfRoles(JsonNode holder) {
        return inOrder(
                        holder.path("roles")
                                .valueStream()
                                .map(role -> new Link(text(role, "rolename"), priorityOf(role))),
                        rulesByRole)
                .toList();
    }

    private static Stream<AccessRule> inOrder(Stream<Link> links, Map<String, List<AccessRule>> rules) {
        return links.sorted(Link.ORDER).flatMap(link -> rules.getOrDefault(link.name, List.of()).stream());
    }

    private static int priorityOf(JsonNode link) {
        return link.path("priority").asInt(-1);
    }

    /** Within a role, literal subscriptions are tried before patterns, and then higher priorities before lower ones. */
    private static List<AccessRule> rulesOf(JsonNode role) {
        try {
            if (!role.path("allowwildcardsubs").asBoolean(true)) {
                throw new IllegalArgumentException("allowwildcardsubs cannot be carried over");
            }
            return role.path("acls")
                    .valueStream()
                    .sorted(Comparator.<JsonNode, Boolean>comparing(
                                    acl -> typeOf(acl).equals("subscribeliteral"))
                            .thenComparingInt(acl -> acl.path("priority").asInt(0))
                            .reversed())
                    .flatMap(DynamicSecurityFile::convert)
                    .toList();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "the role " + Text.quote(text(role, "rolename")) + ": " + e.getMessage(), e);
        }
    }

    private static String typeOf(JsonNode acl) {
        return text(acl, "acltype").toLowerCase(Locale.ROOT);
    }

    private static Stream<AccessRule> convert(JsonNode acl) {
        boolean allow = acl.path("allow").asBoolean();
        String filter = text(acl, "topic");
        BiFunction<AccessRule.Operation, String, Stream<AccessRule>> rule =
                (operation, topic) -> Stream.of(new AccessRule(allow, operation, topic, AccessRule.EVERY_QOS, null));
        return switch (typeOf(acl)) {
            case "publishclientsend" ->
                rule.apply(AccessRule.Operation.PUBLISH, ImportedAccess.topic(filter, PLACEHOLDERS));
            case "publishclientreceive" ->
                rule.apply(AccessRule.Operation.RECEIVE, ImportedAccess.topic(filter, PLACEHOLDERS));
            case "subscribepattern" ->
                patternTopics(ImportedAccess.topic(filter, PLACEHOLDERS))
                        .flatMap(topic -> rule.apply(AccessRule.Operation.SUBSCRIBE_ONLY, topic));
            case "subscribeliteral" -> rule.apply(AccessRule.Operation.SUBSCRIBE_ONLY, AccessRule.EXACTLY + filter);
            case "unsubscribeliteral", "unsubscribepattern" -> {
                if (!allow) {
                    throw new IllegalArgumentException("it denies unsubscribing, which Nightjar always allows");
                }
                yield Stream.empty();
            }
            default -> throw new IllegalArgumentException("there is no acltype " + Text.quote(text(acl, "acltype")));
        };
    }

    /** Unlike in MQTT, a wildcard at the start of the plugin's subscription patterns also covers what begins with {@code $}. */
    private static Stream<String> patternTopics(String pattern) {
        if (pattern.equals("#")) {
            return Stream.of(AccessRule.EVERY_TOPIC);
        }
        return pattern.startsWith("+") ? Stream.of(pattern, "$SYS" + pattern.substring(1)) : Stream.of(pattern);
    }

    private static Optional<PasswordHash> hashOf(JsonNode client) {
        try {
            if (client.has("encoded_password")) {
                return Optional.of(PasswordHash.parse(text(client, "encoded_password")));
            }
            return client.has("password")
                    ? Optional.of(
                            PasswordHash.parse("$7$" + client.path("iterations").asText() + "$" + text(client, "salt")
                                    + "$" + text(client, "password")))
                    : Optional.empty();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "the password of " + Text.quote(text(client, "username")) + " is not a valid hash");
        }
    }

    private static String text(JsonNode object, String field) {
        if (!object.path(field).isTextual()) {
            throw new IllegalArgumentException("an entry lacks its " + field);
        }
        return object.path(field).textValue();
    }
}
