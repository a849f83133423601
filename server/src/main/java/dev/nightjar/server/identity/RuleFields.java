package dev.nightjar.server.identity;

import dev.nightjar.access.AccessRule;
import dev.nightjar.server.util.EnumNames;
import dev.nightjar.util.Text;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** EMQX's JSON for an access rule, in tokens and in the HTTP API. What is not valid throws {@link IllegalArgumentException}. */
public final class RuleFields {
    /** The names of a rule's fields. */
    public static final Set<String> NAMES = Set.of("permission", "action", "topic", "topics", "qos", "retain");

    private RuleFields() {}

    /** Reads one object, which stands for a rule for each of its topics. */
    public static List<AccessRule> read(@Nullable Object json) {
        if (!(json instanceof Map<?, ?> rule)
                || !List.of("allow", "deny").contains(String.valueOf(rule.get("permission")))) {
            throw new IllegalArgumentException("each rule needs the permission \"allow\" or \"deny\"");
        }
        boolean allow = "allow".equals(rule.get("permission"));
        return topics(rule.containsKey("topics") ? rule.get("topics") : rule.get("topic")).stream()
                .map(topic -> new AccessRule(
                        allow, operation(rule.get("action")), topic, qos(rule.get("qos")), retain(rule.get("retain"))))
                .toList();
    }

    public static List<Map<String, Object>> write(List<AccessRule> rules) {
        return rules.stream().map(RuleFields::writeRule).toList();
    }

    /** Leaves out the QoS and the retain flag where the rule is about all. */
    private static Map<String, Object> writeRule(AccessRule rule) {
        var json = new LinkedHashMap<String, Object>();
        json.put("permission", rule.allow() ? "allow" : "deny");
        json.put("action", EnumNames.of(rule.operation()));
        json.put("topic", rule.topic());
        if (!rule.qos().equals(AccessRule.EVERY_QOS)) {
            json.put("qos", rule.qos());
        }
        Optional.ofNullable(rule.retain()).ifPresent(retain -> json.put("retain", retain));
        return json;
    }

    static AccessRule.Operation operation(@Nullable Object word) {
        return switch (String.valueOf(word)) {
            case "publish", "pub" -> AccessRule.Operation.PUBLISH;
            case "subscribe", "sub" -> AccessRule.Operation.SUBSCRIBE;
            case "all" -> AccessRule.Operation.ALL;
            case "subscribe_only" -> AccessRule.Operation.SUBSCRIBE_ONLY;
            case "receive" -> AccessRule.Operation.RECEIVE;
            default -> throw new IllegalArgumentException("there is no action " + Text.quote(String.valueOf(word)));
        };
    }

    private static List<Integer> qos(@Nullable Object value) {
        String text = value == null ? "0,1,2" : value.toString().replaceAll("[\\[\\] ]", "");
        if (!text.matches("[012](,[012]){0,2}")) {
            throw new IllegalArgumentException("qos must list 0, 1 or 2");
        }
        return Stream.of(text.split(",", -1)).map(Integer::valueOf).toList();
    }

    private static @Nullable Boolean retain(@Nullable Object value) {
        return switch (String.valueOf(value)) {
            case "null", "all" -> null;
            case "true", "1" -> true;
            case "false", "0" -> false;
            default -> throw new IllegalArgumentException("retain must be true, false or \"all\"");
        };
    }

    static List<?> list(@Nullable Object value) {
        if (value instanceof List<?> list) {
            return list;
        }
        throw new IllegalArgumentException("a list of rules or topics is missing");
    }

    static List<String> topics(@Nullable Object value) {
        List<?> items = value instanceof String ? List.of(value) : list(value);
        if (!items.stream().allMatch(String.class::isInstance)) {
            throw new IllegalArgumentException("a topic is not text");
        }
        return items.stream().map(String.class::cast).toList();
    }
}
