package dev.nightjar.server.identity;

import dev.nightjar.access.Action;
import dev.nightjar.access.Rules;
import dev.nightjar.api.Login;
import dev.nightjar.mqtt.TopicFilter;
import dev.nightjar.server.tls.Certificates;
import dev.nightjar.util.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads EMQX's {@code acl} and {@code is_superuser} claims, from a JWT or an authentication service's response. */
final class AclClaims {
    private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{([^}]*)}");
    private static final String EXACTLY = "eq ";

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
            lists.forEach((action, topics) -> texts(topics)
                    .forEach(topic -> add(true, action(action, List.of(0, 1, 2), List.of(false, true)), topic)));
            return rules.denyEverywhere(Action.ALL).build();
        }
        for (Object item : list(acl)) {
            if (!(item instanceof Map<?, ?> rule)
                    || !List.of("allow", "deny").contains(String.valueOf(rule.get("permission")))) {
                throw new IllegalArgumentException("each rule needs the permission \"allow\" or \"deny\"");
            }
            boolean allow = "allow".equals(rule.get("permission"));
            List<Integer> qos = qos(rule.get("qos"));
            Action action = action(rule.get("action"), qos, retain(rule.get("retain")));
            // A rule that denies subscribing at only some QoS levels must not deny receiving.
            Action applied = allow || qos.size() == 3 ? action : action.without(Action.RECEIVE);
            texts(rule.containsKey("topics") ? rule.get("topics") : rule.get("topic"))
                    .forEach(topic -> add(allow, applied, topic));
        }
        return rules.build();
    }

    private void add(boolean allow, Action action, String topic) {
        if (topic.startsWith(EXACTLY)) {
            String filter = topic.substring(EXACTLY.length());
            rules.exactly(allow, action, filter);
            boolean wild = filter.contains("+") || filter.contains("#");
            if (!wild || allow) { // The messages of an allowed subscription must be deliverable too.
                addFilter(allow, wild ? action.without(Action.PUBLISH).without(Action.SUBSCRIBE) : action, filter);
            }
            return;
        }
        var unsafe = new AtomicBoolean();
        String filter = PLACEHOLDER.matcher(topic).replaceAll(found -> {
            String value = value(found.group(1));
            unsafe.compareAndSet(false, value == null || !value.matches("[^/+#$][^/+#]*"));
            return Matcher.quoteReplacement(String.valueOf(value));
        });
        if (!unsafe.get()) {
            addFilter(allow, action, filter);
        } else if (!allow) {
            rules.denyEverywhere(action); // A name with wildcards must neither widen a grant nor escape a denial.
        }
    }

    private void addFilter(boolean allow, Action action, String filter) {
        TopicFilter.of(filter); // Throws if the filter is not valid.
        if (allow) {
            rules.allow(action, filter);
        } else {
            rules.deny(action, filter);
        }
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
            case "clientid" -> login.clientId();
            case "cert_common_name" -> Certificates.commonName(login.certificates());
            default -> throw new IllegalArgumentException("there is no placeholder " + Text.quote(placeholder));
        };
    }

    private static Action action(@Nullable Object word, List<Integer> levels, List<Boolean> retains) {
        Action publish = Action.NONE;
        Action subscribe = Action.RECEIVE;
        for (int qos : levels) {
            subscribe = subscribe.and(Action.subscribe(qos));
            for (boolean retain : retains) {
                publish = publish.and(Action.publish(qos, retain));
            }
        }
        return switch (String.valueOf(word)) {
            case "publish", "pub" -> publish;
            case "subscribe", "sub" -> subscribe;
            case "all" -> publish.and(subscribe);
            default -> throw new IllegalArgumentException("there is no action " + Text.quote(String.valueOf(word)));
        };
    }

    private static List<Integer> qos(@Nullable Object value) {
        String text = value == null ? "0,1,2" : value.toString().replaceAll("[\\[\\] ]", "");
        if (!text.matches("[012](,[012]){0,2}")) {
            throw new IllegalArgumentException("qos must list 0, 1 or 2");
        }
        return Stream.of(text.split(",", -1)).map(Integer::valueOf).distinct().toList();
    }

    private static List<Boolean> retain(@Nullable Object value) {
        return switch (String.valueOf(value)) {
            case "null", "all" -> List.of(false, true);
            case "true", "1" -> List.of(true);
            case "false", "0" -> List.of(false);
            default -> throw new IllegalArgumentException("retain must be true, false or \"all\"");
        };
    }

    private static List<?> list(@Nullable Object value) {
        if (value instanceof List<?> list) {
            return list;
        }
        throw new IllegalArgumentException("a list of rules or topics is missing");
    }

    private static List<String> texts(@Nullable Object value) {
        List<?> items = value instanceof String ? List.of(value) : list(value);
        if (!items.stream().allMatch(String.class::isInstance)) {
            throw new IllegalArgumentException("a topic is not text");
        }
        return items.stream().map(String.class::cast).toList();
    }
}
