package dev.nightjar.server.identity;

import dev.nightjar.access.AccessRule;
import dev.nightjar.access.Action;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Login;
import dev.nightjar.util.CommonName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads EMQX's {@code acl} and {@code is_superuser} claims, from a JWT or an authentication service's response. */
final class AclClaims {

    private final Map<String, Object> claims;
    private final Login login;
    private final @Nullable String name;
    private final Rules.Builder rules = Rules.builder();

    private AclClaims(Map<String, Object> claims, Login login, @Nullable String name) {
        this.claims = claims;
        this.login = login;
        this.name = name;
    }

    /** Returns the client's own rules, or null if it has none. Throws {@link IllegalArgumentException} for bad ones. */
    static @Nullable Rules rules(Map<String, Object> claims, Login login, @Nullable String name) {
        Object acl = claims.get("acl");
        if (Objects.equals(claims.get("is_superuser"), true)) {
            return Rules.ALL;
        }
        return acl == null ? null : new AclClaims(claims, login, name).read(acl);
    }

    /** Returns {@code client_attrs}, with the items of a list joined by commas. */
    static Map<String, String> attributes(Map<String, Object> claims) {
        var attributes = new HashMap<String, String>();
        if (claims.get("client_attrs") instanceof Map<?, ?> given) {
            given.forEach((name, value) -> attributes.put(
                    String.valueOf(name),
                    value instanceof List<?> items
                            ? items.stream().map(String::valueOf).collect(Collectors.joining(","))
                            : String.valueOf(value)));
        }
        return attributes;
    }

    private Rules read(Object acl) {
        if (acl instanceof Map<?, ?> lists) {
            lists.forEach((action, topics) -> RuleFields.topics(topics)
                    .forEach(topic -> rules.add(AccessRule.allow(RuleFields.operation(action), topic), this::value)));
            return rules.denyEverywhere(Action.ALL).build();
        }
        RuleFields.list(acl).forEach(item -> RuleFields.read(item).forEach(rule -> rules.add(rule, this::value)));
        return rules.build();
    }

    private @Nullable String value(String placeholder) {
        if (placeholder.startsWith("client_attrs.")) {
            return claims.get("client_attrs") instanceof Map<?, ?> attributes
                            && attributes.get(placeholder.substring("client_attrs.".length())) instanceof String text
                    ? text
                    : null;
        }
        return switch (placeholder) {
            case "username" -> name;
            case "clientid" -> login.clientIdAs(name);
            default -> CommonName.of(login.certificates());
        };
    }
}
